/* How long the recordings of a profile ran, and whether each ended. */
#ifndef ANALYSIS_PROFILE_DURATION_H
#define ANALYSIS_PROFILE_DURATION_H

#include <libpmc/record.h>

#include "analysis/profile/filter.h"

/* As in struct profile_quality. */
struct durations {
	uint64_t wall_ns, cpu_ns, unsampled_ns, cpu_wall_ns;
	uint64_t gaps[GAP_CAUSES];
};

struct recording_duration {
	bool begun, ended, has_totals, has_off_cpu;
	uint32_t off_cpu_event;         /* its key, if `has_off_cpu' */
	uint64_t start_ns, latest_ns;   /* 0 until a record has a time */
	uint64_t totals_ns;             /* the time of `totals' */
	struct pmc_record_times totals; /* if `has_totals' */
	struct durations cleared;       /* the part that was forgotten */
	uint64_t paused_in_range_ns;
	uint64_t latest_on_cpu[1 + CPU_SETSIZE]; /* first, of no CPU */
};

/* Zeroed, but for `filter', it is empty. */
struct duration_tracker {
	const struct filter *filter; /* for the current recording's range */
	struct recording_duration current;
	struct durations earlier;
	uint64_t earlier_in_range_ns;
	bool earlier_unfinished, was_cleared;

	/* If the last record was LOST: since when the loss may have gone on. */
	uint64_t loss_began_ns;
	/* If it was TIMES: the start of the pause that it ends, or 0. */
	uint64_t pause_began_ns;
};

void duration_apply(
    struct duration_tracker *duration, const struct pmc_record *record);
/* A time, counted from the start of the current recording. */
uint64_t duration_elapsed(
    const struct duration_tracker *duration, uint64_t time_ns);
/* Whether the loss that was last applied may lie in the filter's range. */
bool duration_loss_in_range(
    const struct duration_tracker *duration, const struct pmc_record *lost);
/* Sets the times, `ranged' and `unfinished'. */
void duration_report(
    const struct duration_tracker *duration, struct profile_quality *quality);
/* Counts from now on. */
void duration_clear(struct duration_tracker *duration);

#endif
