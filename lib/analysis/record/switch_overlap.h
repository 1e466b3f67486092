/*
 * The kernel starts a thread's clock before it writes the SWITCH record, and
 * stops it after the next, so the ends of each wait are CPU time as well. Where
 * a timer is slow to program, as in a virtual machine, that is over 10 us. This
 * measures it: what the clock has run beyond the switches, for each switch.
 */
#ifndef ANALYSIS_RECORD_SWITCH_OVERLAP_H
#define ANALYSIS_RECORD_SWITCH_OVERLAP_H

#include <libpmc/record.h>
#include <sched.h>
#include <stdbool.h>

/* A zeroed struct knows of no overlap. */
struct switch_overlap {
	uint64_t ns; /* the mean so far */

	uint64_t running_since[CPU_SETSIZE]; /* 0 if none of the threads is */
	/* Since the last reading of the clock, if `whole'. */
	uint64_t on_cpu_ns, switches;
	bool whole;
	uint64_t last_clock_ns;
	uint64_t next_at, next_clock_ns; /* a reading ahead of the records */
	int64_t sum_ns;
	uint64_t sum_switches;
};

/* Takes each record, in order. */
void switch_overlap_add(
    struct switch_overlap *overlap, const struct pmc_record *record);
/* Takes the threads' CPU time at a moment that no record has yet passed. */
void switch_overlap_set_clock(
    struct switch_overlap *overlap, uint64_t time_ns, uint64_t clock_ns);
/* Says that switches go unreported for a while. */
void switch_overlap_pause(struct switch_overlap *overlap);

#endif
