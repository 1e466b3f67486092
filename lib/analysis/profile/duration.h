/* How long the recordings of a profile ran, and whether each ended. */
#ifndef ANALYSIS_PROFILE_DURATION_H
#define ANALYSIS_PROFILE_DURATION_H

#include <libpmc/record.h>

#include "analysis/profile/profile.h"

/* As in struct profile_quality. */
struct span_times {
	uint64_t wall_ns, cpu_ns, unsampled_ns, cpu_wall_ns;
	uint64_t gaps[GAP_CAUSES];
};

struct recording_span {
	bool begun, ended, stated;
	uint64_t start_ns, latest_ns;   /* 0 until a record has a time */
	uint64_t stated_ns;             /* the time of `totals' */
	struct pmc_record_times totals; /* if `stated' */
	struct span_times cleared;      /* the part that was forgotten */
};

/* A zeroed struct is empty. */
struct span {
	struct recording_span current;
	struct span_times earlier;
	bool earlier_unfinished, was_cleared;
};

void span_apply(struct span *span, const struct pmc_record *record);
/* A time, counted from the start of the current recording. */
uint64_t span_elapsed(const struct span *span, uint64_t time_ns);
/* Sets the times, and `unfinished'. */
void span_report(const struct span *span, struct profile_quality *quality);
/* Counts from now on. */
void span_clear(struct span *span);

#endif
