/* A series' samples by the name of their process. */
#ifndef ANALYSIS_VIEW_PROGRAMS_H
#define ANALYSIS_VIEW_PROGRAMS_H

#include "analysis/view/report.h"
#include "analysis/view/sampling_error.h"

struct program_total {
	const char *name;
	struct tally tally;
	uint64_t weight;
	uint32_t processes; /* distinct pids */
	int32_t pid;        /* the first of them */
};

struct programs {
	struct program_total
	    *items; /* busiest first; free it even after a failure */
	size_t count, capacity;
	struct tally whole;
};

int programs_gather(
    struct programs *programs, const struct report *report, size_t series);

static inline void
program_add(struct program_total *sum, const struct program_total *more)
{
	tally_add(&sum->tally, &more->tally);
	sum->weight += min_u64(more->weight, UINT64_MAX - sum->weight);
}

#endif
