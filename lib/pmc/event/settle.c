/* The modes and the precision that an event gets, given who is asking. */
#include <sys/pmc.h>

#include "pmc/event/draft.h"
#include "pmc/kernel/perf.h"
#include "pmc/kernel/refusal.h"

static enum pmc_scope
scope_asked(const struct pmci_spec *spec)
{
	if (spec->user == spec->kernel)
		return PMC_SCOPE_ALL;
	return spec->user ? PMC_SCOPE_USER : PMC_SCOPE_KERNEL;
}

static void
exclude_all_but(struct pmci_draft *draft, enum pmc_scope scope)
{
	for (size_t i = 0; i < draft->event->nparts; i++) {
		struct perf_event_attr *attr = &draft->event->parts[i].attr;

		attr->exclude_user = scope == PMC_SCOPE_KERNEL;
		attr->exclude_kernel = scope == PMC_SCOPE_USER;
		attr->exclude_hv = 1;
		attr->exclude_guest = !draft->spec.guest;
		attr->exclude_host = draft->spec.guest && !draft->spec.host;
		attr->exclude_idle = draft->spec.no_idle;
	}
}

/* Fails, as the kernel would, if the caller may not count in it. */
static int
require_kernel(const struct pmci_draft *draft)
{
	const struct pmci_refusal refusal = { .code = pmci_perf_access(true),
		.name = draft->event->info.name,
		.attr = &draft->event->parts[0].attr,
		.pid = draft->use->system ? -1 : 0,
		.cpu = -1 };

	return refusal.code == 0 ? 0 : pmci_refusal_explain(&refusal);
}

static int
settle_either(struct pmci_draft *draft)
{
	struct pmc_event_info *info = &draft->event->info;

	info->scope = scope_asked(&draft->spec);
	exclude_all_but(draft, info->scope);
	if (draft->spec.kernel)
		return require_kernel(draft);
	if (draft->spec.user || pmci_perf_access(true) == 0)
		return 0;
	info->scope = PMC_SCOPE_USER;
	exclude_all_but(draft, PMC_SCOPE_USER);
	return pmci_draft_notice(draft,
	    "user mode only: the kernel's share needs "
	    "kernel.perf_event_paranoid=1 or CAP_PERFMON");
}

/* With exclude_kernel a clock needs no privilege, and counts just the same. */
static int
settle_clock_count(struct pmci_draft *draft)
{
	exclude_all_but(draft, PMC_SCOPE_USER);
	if (scope_asked(&draft->spec) == PMC_SCOPE_ALL)
		return 0;
	return pmci_draft_notice(
	    draft, "a clock counts user and kernel time alike");
}

static bool
can_count_switch_records(const struct pmci_draft *draft)
{
	const struct perf_event_attr *attr = &draft->event->parts[0].attr;

	return attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
	    !draft->use->sampling && !draft->use->system;
}

/* With exclude_kernel these would read 0, whatever happened. */
static int
settle_in_kernel(struct pmci_draft *draft)
{
	if (can_count_switch_records(draft) && pmci_perf_access(true) != 0) {
		draft->event->source = PMCI_SOURCE_SWITCH_RECORDS;
		draft->event->parts[0].attr.config = PERF_COUNT_SW_DUMMY;
		exclude_all_but(draft, PMC_SCOPE_USER);
	} else if (require_kernel(draft) < 0) {
		return -1;
	}
	if (scope_asked(&draft->spec) != PMC_SCOPE_USER)
		return 0;
	return pmci_draft_notice(
	    draft, "it occurs in the kernel, so is not limited to user mode");
}

static int
settle_modes(struct pmci_draft *draft)
{
	const enum pmc_scope asked = scope_asked(&draft->spec);

	switch (draft->modes) {
	case PMCI_MODES_CLOCK:
		return draft->use->sampling ? settle_either(draft) :
					      settle_clock_count(draft);
	case PMCI_MODES_KERNEL:
		return settle_in_kernel(draft);
	case PMCI_MODES_USER:
		if (asked == PMC_SCOPE_KERNEL)
			return pmci_draft_unsupported(draft,
			    "never occurs in the kernel", "leave out os or :k");
		return 0;
	case PMCI_MODES_BOTH:
		if (asked != PMC_SCOPE_ALL)
			return pmci_draft_unsupported(draft,
			    "cannot tell user mode from the kernel",
			    "leave out usr, os, :u and :k");
		return require_kernel(draft);
	case PMCI_MODES_CHOSEN:
		draft->event->info.scope = asked;
		return require_kernel(draft);
	default:
		return settle_either(draft);
	}
}

static bool
opens_with_precision(const struct pmci_event_part *part, uint32_t level)
{
	struct perf_event_attr attr = part->attr;

	attr.precise_ip = level & 3;
	attr.sample_period = 1000003;
	attr.sample_type = PERF_SAMPLE_IP;
	return pmci_perf_try(&attr, 0, -1) == 0;
}

/* The highest level at which every part opens. */
static uint32_t
best_precision(const struct pmci_event *event)
{
	uint32_t level = PMCI_PRECISE_MAX;

	for (size_t i = 0; i < event->nparts; i++)
		while (
		    level > 0 && !opens_with_precision(&event->parts[i], level))
			level--;
	return level;
}

static int
settle_precision(struct pmci_draft *draft)
{
	struct pmci_event *event = draft->event;
	const int asked = draft->spec.precise;

	/* A count has no address, and a software event's is always exact. */
	if (!draft->use->sampling || event->pool != PMCI_POOL_CORE)
		return 0;
	/* Arm's driver accepts any level, and ignores it. */
	if (event->info.pmc_class == PMC_CLASS_ARMV8)
		return asked <= 0 ?
		    0 :
		    pmci_draft_notice(
			draft, "not precise: Arm's counters cannot be");
	event->info.precise =
	    asked >= 0 ? (uint32_t)asked : best_precision(event);
	for (size_t i = 0; i < event->nparts; i++)
		event->parts[i].attr.precise_ip = event->info.precise & 3;
	if (event->info.precise > 0)
		event->caps |= PMC_CAP_PRECISE;
	return 0;
}

int
pmci_draft_settle(struct pmci_draft *draft)
{
	return settle_modes(draft) < 0 ? -1 : settle_precision(draft);
}
