/* The SOFT class: FreeBSD's names, and Linux's own software events. */
#include <sys/pmc.h>

#include "base/error.h"
#include "pmc/event/families.h"
#include "pmc/event/name_match.h"
#include "pmc/event/resolver.h"

enum how {
	TICKS,      /* `number' a second of CPU time */
	CLOCK,      /* the software event `number', in nanoseconds */
	COUNT,      /* the software event `number' */
	IN_KERNEL,  /* the software event `number', in kernel mode only */
	TRACEPOINT, /* `path', with `filter' */
	FAULTS,     /* x86's two fault tracepoints, with `filter' */
	ABSENT
};

/* Arrays rather than pointers: nothing is left for the loader to relocate. */
static const struct soft {
	char name[20], others[16];
	enum how how;
	uint32_t number;
	char description[64], path[24], filter[20];
} events[] = {
	{ "CLOCK.HARD", "", TICKS, 1000, "Ticks, 1000 a second of CPU time", "",
	    "" },
	{ "CLOCK.STAT", "", TICKS, 127, "Ticks, 127 a second of CPU time", "",
	    "" },
	{ "CLOCK.PROF", "", TICKS, 8128, "Ticks, 8128 a second of CPU time", "",
	    "" },
	{ "PAGE_FAULT.ALL", "", COUNT, PERF_COUNT_SW_PAGE_FAULTS, "Page faults",
	    "", "" },
	{ "PAGE_FAULT.READ", "", FAULTS, 0,
	    "Page faults on reads and instruction fetches (root, x86)", "",
	    "!(error_code & 2)" },
	{ "PAGE_FAULT.WRITE", "", FAULTS, 0,
	    "Page faults on writes (root, x86)", "", "error_code & 2" },
	{ "LOCK.FAILED", "", TRACEPOINT, 0,
	    "Kernel locks that were not free at the first try (root)",
	    "lock/contention_begin", "" },
	{ "INTR.ALL", "", TRACEPOINT, 0, "Device interrupt handlers run (root)",
	    "irq/irq_handler_exit", "" },
	{ "INTR.FILTER", "", TRACEPOINT, 0,
	    "Interrupts dealt with by their handler (root)",
	    "irq/irq_handler_exit", "ret & 1" },
	{ "INTR.ITHREAD", "", TRACEPOINT, 0,
	    "Interrupts that their handler passed to a thread (root)",
	    "irq/irq_handler_exit", "ret & 2" },
	{ "INTR.STRAY", "", TRACEPOINT, 0,
	    "Interrupts that a handler disowned (root)", "irq/irq_handler_exit",
	    "ret == 0" },
	{ "INTR.SCHEDULE", "", TRACEPOINT, 0, "Interrupt threads woken (root)",
	    "sched/sched_waking", "comm ~ \"irq/*\"" },
	{ "task-clock", "", CLOCK, PERF_COUNT_SW_TASK_CLOCK,
	    "CPU time of the target, in nanoseconds", "", "" },
	{ "cpu-clock", "", CLOCK, PERF_COUNT_SW_CPU_CLOCK,
	    "Time on a CPU, in nanoseconds", "", "" },
	{ "page-faults", "faults", COUNT, PERF_COUNT_SW_PAGE_FAULTS,
	    "Page faults", "", "" },
	{ "minor-faults", "", COUNT, PERF_COUNT_SW_PAGE_FAULTS_MIN,
	    "Page faults that needed no I/O", "", "" },
	{ "major-faults", "", COUNT, PERF_COUNT_SW_PAGE_FAULTS_MAJ,
	    "Page faults that waited for I/O", "", "" },
	{ "context-switches", "cs", IN_KERNEL, PERF_COUNT_SW_CONTEXT_SWITCHES,
	    "Times that a thread left its CPU", "", "" },
	{ "cpu-migrations", "migrations", IN_KERNEL,
	    PERF_COUNT_SW_CPU_MIGRATIONS,
	    "Times that a thread moved to another CPU", "", "" },
	{ "cgroup-switches", "", IN_KERNEL, PERF_COUNT_SW_CGROUP_SWITCHES,
	    "Context switches to another cgroup", "", "" },
	{ "alignment-faults", "", COUNT, PERF_COUNT_SW_ALIGNMENT_FAULTS,
	    "Unaligned accesses that the kernel mended", "", "" },
	{ "emulation-faults", "", COUNT, PERF_COUNT_SW_EMULATION_FAULTS,
	    "Instructions that the kernel emulated", "", "" },
	{ "dummy", "", COUNT, PERF_COUNT_SW_DUMMY,
	    "Nothing; a carrier for other records", "", "" },
	/* Last, as it is not listed. */
	{ "INTR.WAITING", "", ABSENT, 0, "", "", "" },
};

const char *
pmci_soft_name(uint32_t index)
{
	return index < nitems(events) - 1 ? events[index].name : NULL;
}

int
pmci_list_soft(const struct pmci_lister *lister)
{
	int result = 0;

	for (uint32_t i = 0; result == 0 && pmci_soft_name(i) != NULL; i++)
		result = pmci_list_one(lister, PMC_CATALOG_SOFT, events[i].name,
		    events[i].description);
	return result;
}

static int
add_software(
    struct pmci_resolver *resolver, uint64_t config, enum pmci_modes modes)
{
	resolver->modes = modes;
	resolver->event->clock = modes == PMCI_MODES_CLOCK;
	return pmci_resolver_add_part(resolver, PERF_TYPE_SOFTWARE, config) ?
	    1 :
	    -1;
}

/* Like PAGE_FAULT.ALL, these have both modes unless one is asked for. */
static int
add_faults(struct pmci_resolver *resolver)
{
	const struct pmci_spec *spec = &resolver->spec;
	int found = 1;

	resolver->modes = PMCI_MODES_CHOSEN;
#if !defined(__x86_64__) && !defined(__i386__)
	found = 0;
#endif
	if (found > 0 && (spec->user || !spec->kernel))
		found = pmci_resolver_add_tracepoint(
		    resolver, "exceptions/page_fault_user");
	if (found > 0 && (spec->kernel || !spec->user))
		found = pmci_resolver_add_tracepoint(
		    resolver, "exceptions/page_fault_kernel");
	if (found == 0)
		return pmci_resolver_unsupported(resolver,
		    "needs a tracepoint that only x86 kernels have",
		    "use PAGE_FAULT.ALL");
	if (found < 0 && pmc_last_error()->cause == PMC_CAUSE_PRIVILEGE)
		return pmci_remedy(
		    "use PAGE_FAULT.ALL, or %s", pmc_last_error()->remedy);
	return found;
}

static int
add_parts(struct pmci_resolver *resolver, const struct soft *soft)
{
	int found;

	switch (soft->how) {
	case TICKS:
		resolver->event->tick_hz = soft->number;
		return add_software(resolver,
		    resolver->use->system ? PERF_COUNT_SW_CPU_CLOCK :
					    PERF_COUNT_SW_TASK_CLOCK,
		    PMCI_MODES_CLOCK);
	case CLOCK:
		if (pmci_resolver_set_unit(resolver, "ns", 1) < 0)
			return -1;
		return add_software(resolver, soft->number, PMCI_MODES_CLOCK);
	case COUNT:
		return add_software(resolver, soft->number, PMCI_MODES_EITHER);
	case IN_KERNEL:
		return add_software(resolver, soft->number, PMCI_MODES_KERNEL);
	case FAULTS:
		return add_faults(resolver);
	case TRACEPOINT:
		found = pmci_resolver_add_tracepoint(resolver, soft->path);
		resolver->modes = PMCI_MODES_KERNEL;
		return found != 0 ?
		    found :
		    pmci_resolver_unsupported(resolver,
			"needs a tracepoint that this kernel lacks",
			"use Linux 5.19 or later");
	default:
		return pmci_resolver_unsupported(resolver,
		    "has no equivalent on Linux",
		    "INTR.SCHEDULE counts the wake-ups of interrupt threads");
	}
}

int
pmci_resolve_soft(struct pmci_resolver *resolver, const char *name)
{
	struct pmci_event *event = resolver->event;
	const char *bare = name_after(name, "SOFT-");

	name = bare != NULL ? bare : name;
	for (uint32_t i = 0; i < nitems(events); i++) {
		const struct soft *soft = &events[i];

		if (!name_is(name, soft->name) &&
		    !name_among(name, soft->others))
			continue;
		event->code = PMC_EV_SOFT_FIRST + i;
		if (soft->filter[0] != '\0' &&
		    (event->filter = strdup(soft->filter)) == NULL)
			return pmci_no_memory();
		if (pmci_resolver_set_name(resolver, "%s", soft->name) < 0)
			return -1;
		return add_parts(resolver, soft);
	}
	return 0;
}
