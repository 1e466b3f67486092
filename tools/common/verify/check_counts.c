#include "common/verify/check_counts.h"

#include <libpmc/catalog.h>

#include "base/clock.h"

enum {
	FAULT_STEPS = 64,
	LOOP_STEPS = 256,
	CPUS_VISITED_MAX = 16,
	GROUP_SIZE = 2,
	COPIES_MAX = 64,
	/* The library's own first touches of its code and data. */
	STRAY_FAULTS = 32
};

static uint64_t
distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* Runs on CPUs from all over the affinity mask, to meet each type of core. */
static uint64_t
run_across_cpus(enum workload workload)
{
	const unsigned total =
	    workload == WORKLOAD_FAULTS ? FAULT_STEPS : LOOP_STEPS;
	size_t stride, seen = 0;
	uint64_t truth = 0;
	unsigned steps;
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
		return workload_run(workload, total);
	stride = ((size_t)CPU_COUNT(&allowed) - 1) / CPUS_VISITED_MAX + 1;
	steps = (unsigned)(total * stride / (size_t)CPU_COUNT(&allowed));
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &allowed) || seen++ % stride != 0)
			continue;
		(void)workload_pin(cpu);
		truth += workload_run(workload, steps);
	}
	(void)sched_setaffinity(0, sizeof(allowed), &allowed);
	return truth;
}

/*
 * Stops and releases a set of n events, and gives the reading that is furthest
 * from the truth. False after a skip.
 */
static bool
read_worst(struct check_result *result, struct pmc_counters *set, unsigned n,
    uint64_t truth, struct pmc_reading *worst)
{
	struct pmc_reading readings[COPIES_MAX];
	bool read = pmc_counters_stop(set) == 0 &&
	    pmc_counters_read(set, readings, n, sizeof(*readings)) == 0;

	if (!read)
		check_skip_refused(result);
	for (unsigned i = 0; read && i < n; i++) {
		read = check_has_value(result, &readings[i]);
		if (i == 0 ||
		    distance(readings[i].value, truth) >
			distance(worst->value, truth))
			*worst = readings[i];
	}
	pmc_counters_release(set);
	if (read && truth == 0)
		check_skip(result, "its workload cannot run here");
	return read && truth != 0;
}

/* False after a skip, and then the set is released. The set may be NULL. */
static bool
start(struct check_result *result, struct pmc_counters *set)
{
	if (set == NULL)
		return false;
	if (pmc_counters_start(set) == 0)
		return true;
	check_skip_refused(result);
	pmc_counters_release(set);
	return false;
}

/*
 * Starting and stopping take instructions, and many CPUs count one more for
 * each interrupt. Both are far below the 0.1% that is allowed.
 */
static void
count_exactly(
    const struct check *check, unsigned copies, struct check_result *result)
{
	struct pmc_counters *set =
	    check_open(result, NULL, check->event, copies, PMC_EVENT_MEMBER);
	struct pmc_reading worst = { 0 };
	uint64_t truth;

	if (!start(result, set))
		return;
	truth = run_across_cpus(check->workload);
	if (!read_worst(result, set, copies, truth, &worst))
		return;
	if (check->workload == WORKLOAD_FAULTS)
		check_compare(result, truth, worst.value, 0, STRAY_FAULTS);
	else
		check_compare(
		    result, truth, worst.value, truth / 1000, truth / 1000);
	/* Nothing that the machine does takes away from an exact count. */
	result->may_be_noise = worst.value > truth;
	if (result->verdict == CHECK_MISMATCH &&
	    worst.status != PMC_STATUS_EXACT) {
		check_skip(result, "it did not keep its counter");
		result->may_be_noise = true;
	}
}

void
check_count(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	(void)attempt;
	count_exactly(check, 1, result);
}

void
check_group(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	(void)attempt;
	count_exactly(check, GROUP_SIZE, result);
}

/* More events than there are counters, on a hybrid CPU's larger core too. */
static unsigned
copies_to_overfill(void)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };

	(void)pmc_catalog_cpu(&cpu);
	return (unsigned)min_u64(
	    cpu.general + cpu.fixed + (cpu.core_types > 1 ? 6 : 2), COPIES_MAX);
}

/*
 * An estimate must be within 5%. One that is further off, by no more than its
 * interval (or 25%, if it has none), shows only that the work was unsteady.
 * Software events are multiplexed only under a limit.
 */
static void
count_multiplexed(const struct check *check, unsigned attempt, uint32_t flags,
    struct check_result *result)
{
	const bool software = check->workload == WORKLOAD_FAULTS;
	const struct pmc_counters_opts opts = {
		.size = sizeof(opts), .flags = flags, .limit = software ? 1 : 0
	};
	const unsigned copies = software ? 2 : copies_to_overfill();
	struct pmc_counters *set =
	    check_open(result, &opts, check->event, copies, PMC_EVENT_MUX);
	struct pmc_reading worst = { 0 };
	uint64_t truth, uncertainty;

	if (!start(result, set))
		return;
	truth =
	    workload_run_for(check->workload, (attempt + 1) * 150 * NS_PER_MS);
	if (!read_worst(result, set, copies, truth, &worst))
		return;
	check_compare(result, truth, worst.value, truth / 20, truth / 20);
	result->may_be_noise = true;
	uncertainty = (worst.flags & PMC_READING_BOUNDED) != 0 ?
	    worst.high - worst.low :
	    truth / 4;
	if (result->verdict == CHECK_OK && worst.status == PMC_STATUS_EXACT)
		check_skip(result, "the events did not have to take turns");
	else if (result->verdict == CHECK_MISMATCH &&
	    distance(worst.value, truth) <= truth / 20 + uncertainty)
		check_skip(result, "the workload's speed was too unsteady");
}

void
check_kernel_mux(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	count_multiplexed(check, attempt, 0, result);
}

/* To give bounds, the library rotates the events itself, as for pmcstat. */
void
check_library_mux(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	count_multiplexed(check, attempt, PMC_COUNTERS_BOUNDS, result);
}

struct timed_step {
	uint64_t counted, cpu, wall;
};

/* The wall time encloses the two reads, and they enclose the CPU time. */
static bool
time_step(
    struct pmc_counters *set, enum workload workload, struct timed_step *step)
{
	const uint64_t began = clock_ns(CLOCK_MONOTONIC_RAW);
	struct pmc_reading before, after;

	if (pmc_counters_read(set, &before, 1, sizeof(before)) < 0)
		return false;
	step->cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	(void)workload_run_for(workload, NS_PER_MS / 2);
	step->cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID) - step->cpu;
	if (pmc_counters_read(set, &after, 1, sizeof(after)) < 0)
		return false;
	step->wall = clock_ns(CLOCK_MONOTONIC_RAW) - began;
	step->counted = after.value - before.value;
	return true;
}

/*
 * A clock event includes time that a hypervisor or an interrupt took, which the
 * thread's CPU time may leave out. So the truth lies between the CPU time and
 * the wall time, and only steps in which those nearly agree are used.
 */
void
check_time(
    const struct check *check, unsigned attempt, struct check_result *result)
{
	enum { STEPS_WANTED = 40, STEPS_LEAST = 10, STEPS_MAX = 400 };
	struct pmc_counters *set = check_open(result, NULL, check->event, 1, 0);
	struct timed_step sum = { 0 }, step;
	unsigned kept = 0;

	(void)attempt;
	if (!start(result, set))
		return;
	for (unsigned i = 0; i < STEPS_MAX && kept < STEPS_WANTED &&
	     time_step(set, check->workload, &step);
	     i++) {
		if (distance(step.wall, step.cpu) > step.cpu / 10)
			continue;
		sum.counted += step.counted;
		sum.cpu += step.cpu;
		sum.wall += step.wall;
		kept++;
	}
	pmc_counters_release(set);
	check_compare(result, sum.cpu, sum.counted, sum.cpu / 50,
	    distance(sum.wall, sum.cpu) + sum.cpu / 50);
	result->may_be_noise = true;
	if (kept < STEPS_LEAST)
		check_skip(result, "the thread was interrupted too often");
}
