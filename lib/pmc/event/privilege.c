/* The modes and the precision that an event gets, given who is asking. */
#include <sys/pmc.h>
#include <unistd.h>

#include "pmc/event/resolver.h"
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
exclude_all_but(struct pmci_resolver *resolver, enum pmc_scope scope)
{
	for (size_t i = 0; i < resolver->event->nparts; i++) {
		struct perf_event_attr *attr = &resolver->event->parts[i].attr;

		attr->exclude_user = scope == PMC_SCOPE_KERNEL;
		attr->exclude_kernel = scope == PMC_SCOPE_USER;
		attr->exclude_hv = 1;
		attr->exclude_guest = !resolver->spec.guest;
		attr->exclude_host =
		    resolver->spec.guest && !resolver->spec.host;
		attr->exclude_idle = resolver->spec.no_idle;
	}
}

/* Fails, as the kernel would, if the caller may not count in it. */
static int
require_kernel(const struct pmci_resolver *resolver)
{
	const struct pmci_refusal refusal = { .code = pmci_perf_access(true),
		.name = resolver->event->info.name,
		.attr = &resolver->event->parts[0].attr,
		.pid = resolver->use->system ? -1 : 0,
		.cpu = -1 };

	return refusal.code == 0 ? 0 : pmci_refusal_explain(&refusal);
}

static int
choose_user_or_kernel(struct pmci_resolver *resolver)
{
	struct pmc_event_info *info = &resolver->event->info;

	info->scope = scope_asked(&resolver->spec);
	exclude_all_but(resolver, info->scope);
	if (resolver->spec.kernel)
		return require_kernel(resolver);
	if (resolver->spec.user || pmci_perf_access(true) == 0)
		return 0;
	info->scope = PMC_SCOPE_USER;
	exclude_all_but(resolver, PMC_SCOPE_USER);
	return pmci_resolver_add_notice(resolver,
	    "user mode only: the kernel's share needs "
	    "kernel.perf_event_paranoid=1 or CAP_PERFMON");
}

/* With exclude_kernel a clock needs no privilege, and counts just the same. */
static int
choose_clock_modes(struct pmci_resolver *resolver)
{
	exclude_all_but(resolver, PMC_SCOPE_USER);
	if (scope_asked(&resolver->spec) == PMC_SCOPE_ALL)
		return 0;
	return pmci_resolver_add_notice(
	    resolver, "a clock counts user and kernel time alike");
}

static bool
can_count_switch_records(const struct pmci_resolver *resolver)
{
	const struct perf_event_attr *attr = &resolver->event->parts[0].attr;

	return attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
	    !resolver->use->sampling && !resolver->use->system;
}

/* With exclude_kernel these would read 0, whatever happened. */
static int
choose_kernel_only(struct pmci_resolver *resolver)
{
	if (can_count_switch_records(resolver) && pmci_perf_access(true) != 0) {
		resolver->event->source = PMCI_SOURCE_SWITCH_RECORDS;
		resolver->event->parts[0].attr.config = PERF_COUNT_SW_DUMMY;
		exclude_all_but(resolver, PMC_SCOPE_USER);
	} else if (require_kernel(resolver) < 0) {
		return -1;
	}
	if (scope_asked(&resolver->spec) != PMC_SCOPE_USER)
		return 0;
	return pmci_resolver_add_notice(resolver,
	    "it occurs in the kernel, so is not limited to user mode");
}

static int
choose_modes(struct pmci_resolver *resolver)
{
	const enum pmc_scope asked = scope_asked(&resolver->spec);

	switch (resolver->modes) {
	case PMCI_MODES_CLOCK:
		return resolver->use->sampling ?
		    choose_user_or_kernel(resolver) :
		    choose_clock_modes(resolver);
	case PMCI_MODES_KERNEL:
		return choose_kernel_only(resolver);
	case PMCI_MODES_USER:
		if (asked == PMC_SCOPE_KERNEL)
			return pmci_resolver_unsupported(resolver,
			    "never occurs in the kernel", "leave out os or :k");
		return 0;
	case PMCI_MODES_BOTH:
		if (asked != PMC_SCOPE_ALL)
			return pmci_resolver_unsupported(resolver,
			    "cannot tell user mode from the kernel",
			    "leave out usr, os, :u and :k");
		return require_kernel(resolver);
	case PMCI_MODES_CHOSEN:
		resolver->event->info.scope = asked;
		return require_kernel(resolver);
	default:
		return choose_user_or_kernel(resolver);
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
level_is_usable(const struct pmci_event_part *part, uint32_t level)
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
automatic_precision(const struct pmci_resolver *resolver)
{
	const struct pmci_event *event = resolver->event;
	uint32_t level = AUTOMATIC_PRECISION_MAX;

	/* On AMD, a precise event is another one: IBS stands in for it. */
	if (event->info.pmc_class != PMC_CLASS_IAP ||
	    (resolver->use->stack_copy && !resolver->use->memory &&
		!needs_pebs(&event->parts[0].attr)))
		return 0;
	for (size_t i = 0; i < event->nparts; i++)
		while (level > 0 && !level_is_usable(&event->parts[i], level))
			level--;
	return level;
}

static int
choose_precision(struct pmci_resolver *resolver)
{
	struct pmci_event *event = resolver->event;
	const int asked = resolver->spec.precise;

	/* A count has no address, and a software event's is always exact. */
	if (!resolver->use->sampling || event->pool != PMCI_POOL_CORE)
		return 0;
	/* Arm's driver accepts any level, and ignores it. */
	if (event->info.pmc_class == PMC_CLASS_ARMV8)
		return asked <= 0 ?
		    0 :
		    pmci_resolver_add_notice(
			resolver, "not precise: Arm's counters cannot be");
	event->automatic_precision =
	    asked < 0 && !needs_pebs(&event->parts[0].attr);
	event->info.precise =
	    asked >= 0 ? (uint32_t)asked : automatic_precision(resolver);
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
note_mismatched_stack(struct pmci_resolver *resolver)
{
	if (!resolver->use->stack_copy ||
	    (resolver->event->caps & PMC_CAP_PRECISE) == 0)
		return 0;
	return pmci_resolver_add_notice(resolver,
	    "a precise sample's address is older than its copy of the stack, "
	    "so some stacks may be cut or have false callers%s",
	    resolver->spec.precise > 0 ? "; leave out :p to avoid that" : "");
}

/* The kernel takes these requests for any event, and mostly ignores them. */
static int
note_ignored_modifiers(struct pmci_resolver *resolver)
{
	const struct pmci_event *event = resolver->event;

	if (resolver->spec.no_idle && resolver->use->system &&
	    !(event->clock && resolver->use->sampling) &&
	    pmci_resolver_add_notice(resolver,
		"idle time is included: :I is only for sampled clocks") < 0)
		return -1;
	if (resolver->spec.guest && !resolver->spec.host &&
	    !resolver->use->trace && event->pool != PMCI_POOL_CORE)
		return pmci_resolver_add_notice(resolver,
		    "the host is included: :G is only for the core's counters");
	return 0;
}

static int
note_missing_pebs(struct pmci_resolver *resolver)
{
	const struct pmci_event *event = resolver->event;

	if (event->info.pmc_class != PMC_CLASS_IAP || event->info.precise > 0 ||
	    !needs_pebs(&event->parts[0].attr))
		return 0;
	return pmci_resolver_add_notice(resolver,
	    "load latency is measured only for precise samples, so this may "
	    "miss any or all of the loads");
}

int
pmci_resolver_choose_modes(struct pmci_resolver *resolver)
{
	if (choose_modes(resolver) < 0 || choose_precision(resolver) < 0 ||
	    note_ignored_modifiers(resolver) < 0 ||
	    note_missing_pebs(resolver) < 0)
		return -1;
	return note_mismatched_stack(resolver);
}
