/* The modes and the precision that an event gets, given who is asking. */
#include <sys/pmc.h>
#include <unistd.h>

#include "pmc/event/resolve.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/perf_open.h"

/* Since Goldmont Plus and Golden Cove, level 3 is on one counter alone. */
enum { AUTOMATIC_PRECISION_MAX = 2, INTEL_LOAD_LATENCY = 0x01cd };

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

/* How many copies of the part, up to two, the kernel takes in one group. */
static int
copies_that_fit(const struct pmci_event_part *part, uint32_t level)
{
	struct perf_event_attr attr = part->attr;
	int leader, member;

	attr.precise_ip = level & 3;
	attr.sample_period = PMCI_TRIAL_PERIOD;
	attr.sample_type = PERF_SAMPLE_IP;
	attr.disabled = 1;
	if ((leader = pmci_perf_open_quietly(&attr, 0, -1, -1, 0)) < 0)
		return 0;
	if ((member = pmci_perf_open_quietly(&attr, 0, -1, leader, 0)) >= 0)
		(void)close(member);
	(void)close(leader);
	return member >= 0 ? 2 : 1;
}

/*
 * Precision must not confine an event to one counter, where it would starve the
 * next precise event. Silvermont and Goldmont have PEBS on one counter only.
 */
static bool
suits(const struct pmci_event_part *part, uint32_t level)
{
	const int copies = copies_that_fit(part, level);

	return copies == 2 || (copies == 1 && copies_that_fit(part, 0) < 2);
}

/* The load latency facility is part of PEBS, and is off without it. */
static bool
needs_pebs(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW &&
	    (attr->config & 0xffff) == INTEL_LOAD_LATENCY;
}

static uint32_t
automatic_precision(const struct pmci_draft *draft)
{
	const struct pmci_event *event = draft->event;
	uint32_t level = AUTOMATIC_PRECISION_MAX;

	/* On AMD, a precise event is another one: IBS stands in for it. */
	if (event->info.pmc_class != PMC_CLASS_IAP ||
	    (draft->use->stack_copy && !needs_pebs(&event->parts[0].attr)))
		return 0;
	for (size_t i = 0; i < event->nparts; i++)
		while (level > 0 && !suits(&event->parts[i], level))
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
	event->automatic_precision =
	    asked < 0 && !needs_pebs(&event->parts[0].attr);
	event->info.precise =
	    asked >= 0 ? (uint32_t)asked : automatic_precision(draft);
	for (size_t i = 0; i < event->nparts; i++)
		event->parts[i].attr.precise_ip = event->info.precise & 3;
	if (event->info.precise > 0)
		event->caps |= PMC_CAP_PRECISE;
	if (event->info.precise > 0 && event->info.pmc_class == PMC_CLASS_K8)
		event->period_step = PMCI_IBS_PERIOD_STEP;
	return 0;
}

/*
 * PEBS and IBS give the address of the sampled instruction, with a stack
 * pointer and a stack from some time after it.
 */
static int
note_mismatched_stack(struct pmci_draft *draft)
{
	if (!draft->use->stack_copy ||
	    (draft->event->caps & PMC_CAP_PRECISE) == 0)
		return 0;
	return pmci_draft_notice(draft,
	    "a precise sample's address is older than its copy of the stack, "
	    "so some stacks may be cut or have false callers%s",
	    draft->spec.precise > 0 ? "; leave out :p to avoid that" : "");
}

/* The kernel takes these requests for any event, and mostly ignores them. */
static int
note_ignored_modifiers(struct pmci_draft *draft)
{
	const struct pmci_event *event = draft->event;

	if (draft->spec.no_idle && draft->use->system &&
	    !(event->clock && draft->use->sampling) &&
	    pmci_draft_notice(draft,
		"idle time is included: :I is only for sampled clocks") < 0)
		return -1;
	if (draft->spec.guest && !draft->spec.host && !draft->use->trace &&
	    event->pool != PMCI_POOL_CORE)
		return pmci_draft_notice(draft,
		    "the host is included: :G is only for the core's counters");
	return 0;
}

static int
note_missing_pebs(struct pmci_draft *draft)
{
	const struct pmci_event *event = draft->event;

	if (event->info.pmc_class != PMC_CLASS_IAP || event->info.precise > 0 ||
	    !needs_pebs(&event->parts[0].attr))
		return 0;
	return pmci_draft_notice(draft,
	    "load latency is measured only for precise samples, so this may "
	    "miss any or all of the loads");
}

int
pmci_draft_settle(struct pmci_draft *draft)
{
	if (settle_modes(draft) < 0 || settle_precision(draft) < 0 ||
	    note_ignored_modifiers(draft) < 0 || note_missing_pebs(draft) < 0)
		return -1;
	return note_mismatched_stack(draft);
}
