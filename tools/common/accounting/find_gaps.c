#include "common/accounting/find_gaps.h"

#include <libpmc/event.h>
#include <math.h>

#include "base/macros.h"

/* No smaller gap is stated. It covers the exec, and the exit of a process. */
#define GAP_MIN_NS (10 * NS_PER_MS)
/*
 * The scheduler charges a thread from its wake-up, and perf_event from the end
 * of the switch. In a virtual machine an idle CPU is slow to wake.
 */
#define SWITCH_COST_NS (50 * NS_PER_US)
/* Events end before an exiting process's pages are freed. */
#define FAULT_COST_NS (3 * NS_PER_US)
#define MEGABYTE_COST_NS (250 * NS_PER_US)
/* Less than this is a few dozen samples at the default rate. */
#define UNSAMPLED_MIN_NS (50 * NS_PER_MS)
#define TICK_NS (10 * NS_PER_MS)

enum {
	MEASURED_PARTS = 50, /* the clocks may differ by one part in so many */
	SAMPLED_PARTS = 20,  /* samples may miss one part in so many */
	COST_PER_MEASURED_MAX = 4,  /* unmeasurable time over measured time */
	PARTIAL_PERIODS = 4,        /* periods left unfinished at the end */
	UNSAMPLED_PERIODS_MIN = 50, /* the least gap in events, in periods */
	DEVIATIONS = 4              /* of the user and system split */
};

static uint64_t
gap_beyond(uint64_t expected_ns, uint64_t seen_ns, uint64_t allowance_ns)
{
	const uint64_t gap = excess(expected_ns, seen_ns);

	return gap > GAP_MIN_NS + allowance_ns ? gap : 0;
}

static uint64_t
charged_ns(const struct cpu_usage *used, bool descendants)
{
	return used->own_ns + (descendants ? used->descendants_ns : 0);
}

uint64_t
find_gap_in_children(const struct cpu_usage *used)
{
	return gap_beyond(used->descendants_ns, 0,
	    used->error_ns + used->own_ns / MEASURED_PARTS);
}

/*
 * What events cannot see is spent in the kernel, and on a slow machine may be
 * most of the system time. But each switch or page costs measured time too.
 */
static uint64_t
find_gap_in_time(const struct cpu_usage *used, uint64_t expected_ns,
    uint64_t measured_ns, uint64_t exits_ns)
{
	const uint64_t unmeasurable_ns =
	    min_u64(max_u64(used->switches * SWITCH_COST_NS + exits_ns,
			used->system_ns),
		COST_PER_MEASURED_MAX * measured_ns);

	return gap_beyond(expected_ns, measured_ns,
	    used->error_ns + expected_ns / MEASURED_PARTS + unmeasurable_ns);
}

uint64_t
find_gap_in_processes(
    const struct cpu_usage *used, bool descendants, uint64_t measured_ns)
{
	/* One fault can map many pages, hence the size as well. */
	return find_gap_in_time(used, charged_ns(used, descendants),
	    measured_ns,
	    used->faults * FAULT_COST_NS +
		(used->peak_bytes >> 20) * MEGABYTE_COST_NS);
}

uint64_t
find_gap_in_cgroup(const struct cpu_usage *used, uint64_t measured_ns)
{
	return find_gap_in_time(used, used->own_ns, measured_ns, 0);
}

uint64_t
find_gap_in_cpus(
    const struct accounting *a, const cpu_set_t *cpus, uint64_t measured_ns)
{
	uint64_t online_ns = 0;

	for (size_t cpu = 0; a->online_ns != NULL && cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, cpus))
			online_ns += a->online_ns[cpu];
	return gap_beyond(online_ns, measured_ns, online_ns / 1000);
}

bool
gap_has_grown(uint64_t before_ns, uint64_t now_ns)
{
	return gap_beyond(now_ns, before_ns, 0) != 0;
}

uint64_t
find_gap_in_samples(
    const struct cpu_usage *used, const struct clock_samples *clock)
{
	const uint64_t ticked_ns = used->user_ns + used->system_ns;
	/* Time stolen by a hypervisor is in running_ns, but is not charged. */
	uint64_t expected_ns =
	    min_u64(clock->running_ns, charged_ns(used, clock->descendants));
	uint64_t allowance_ns =
	    PARTIAL_PERIODS * clock->period_ns + expected_ns / SAMPLED_PARTS;

	/* The timer stands still for part of each switch. */
	allowance_ns +=
	    min_u64(used->switches * SWITCH_COST_NS, expected_ns / 5);
	if (clock->scope != PMC_SCOPE_ALL) {
		/* The timer tick samples the user and system split. */
		if (ticked_ns == 0 ||
		    (!clock->descendants && find_gap_in_children(used) != 0))
			return 0;
		allowance_ns += (uint64_t)(DEVIATIONS *
		    sqrt((double)expected_ns * TICK_NS) / 2);
		expected_ns = mul_div_u64(expected_ns,
		    clock->scope == PMC_SCOPE_USER ? used->user_ns :
						     used->system_ns,
		    ticked_ns);
	}
	return gap_beyond(expected_ns, clock->sampled_ns,
	    max_u64(allowance_ns, UNSAMPLED_MIN_NS - GAP_MIN_NS));
}

uint64_t
find_gap_in_events(uint64_t counted, uint64_t sampled, uint64_t period)
{
	const uint64_t gap = excess(counted, sampled);

	return gap > counted / SAMPLED_PARTS && period != 0 &&
		gap / period >= UNSAMPLED_PERIODS_MIN ?
	    gap :
	    0;
}
