/*
 * Compares what was measured with the kernel's accounting. Each function
 * returns a gap in nanoseconds, or 0 if the two differ by no more than they
 * may.
 */
#ifndef TOOLS_ACCOUNTING_FIND_GAPS_H
#define TOOLS_ACCOUNTING_FIND_GAPS_H

#include "common/accounting/accounting.h"

/* The time of descendants, for an event that does not follow them. */
uint64_t find_gap_in_children(const struct cpu_usage *used);
/* The time of processes during which an event was not there to measure them. */
uint64_t find_gap_in_processes(
    const struct cpu_usage *used, bool descendants, uint64_t measured_ns);
uint64_t find_gap_in_cgroup(const struct cpu_usage *used, uint64_t measured_ns);
/* The time for which those CPUs were online and not measured. */
uint64_t find_gap_in_cpus(const struct accounting *accounting,
    const cpu_set_t *cpus, uint64_t measured_ns);

/* Whether a gap has grown by enough to be stated itself. */
bool gap_has_grown(uint64_t before_ns, uint64_t now_ns);

/* A clock that samples processes. */
struct clock_samples {
	bool descendants;
	uint32_t scope; /* enum pmc_scope */
	uint64_t period_ns;
	uint64_t running_ns; /* for which the clock ran */
	uint64_t sampled_ns; /* that its samples stand for, lost ones too */
};

/* The time, in the clock's scope, that is in no sample. */
uint64_t find_gap_in_samples(
    const struct cpu_usage *used, const struct clock_samples *clock);

/* The events, not nanoseconds, that are in no sample. */
uint64_t find_gap_in_events(
    uint64_t counted, uint64_t sampled, uint64_t period);

#endif
