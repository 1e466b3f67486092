/* How long the recordings of a profile ran, and whether each ended. */
#ifndef ANALYSIS_PROFILE_DURATION_H
#define ANALYSIS_PROFILE_DURATION_H

#include <libpmc/record.h>

#include "analysis/profile/profile.h"

/* As in struct profile_quality. */
struct durations {
	uint64_t wall_ns, cpu_ns, unsampled_ns, cpu_wall_ns;
	uint64_t gaps[GAP_CAUSES];
};

struct recording_duration {
	bool begun, ended, has_totals;
	uint64_t start_ns, latest_ns;   /* 0 until a record has a time */
	uint64_t totals_ns;             /* the time of `totals' */
	struct pmc_record_times totals; /* if `has_totals' */
	struct durations cleared;       /* the part that was forgotten */
};

/* A zeroed struct is empty. */
struct duration_tracker {
	struct recording_duration current;
	struct durations earlier;
	bool earlier_unfinished, was_cleared;
};

void duration_apply(
    struct duration_tracker *duration, const struct pmc_record *record);
/* A time, counted from the start of the current recording. */
uint64_t duration_elapsed(
    const struct duration_tracker *duration, uint64_t time_ns);
/* Sets the times, and `unfinished'. */
void duration_report(
    const struct duration_tracker *duration, struct profile_quality *quality);
/* Counts from now on. */
void duration_clear(struct duration_tracker *duration);

#endif
