/* The page's samples: a block for each task and series, in the order of time.
 */
#ifndef ANALYSIS_FORMAT_FLAME_SAMPLES_H
#define ANALYSIS_FORMAT_FLAME_SAMPLES_H

#include "analysis/format/flame_stacks.h"
#include "analysis/profile/timeline.h"

/* A zeroed struct is empty. */
struct flame_samples {
	struct pack pack;
	size_t rows;
};

/* Packing stops early, and is of no use, once it has passed both of these. */
struct flame_samples_limit {
	size_t rows, bytes;
};

/*
 * Samples of one stack in the same `tick_ns' become one row; with no timeline,
 * all those of one stack do. False if out of memory.
 */
bool flame_samples_pack(struct flame_samples *samples,
    const struct flame *flame, const struct timeline *timeline,
    const struct flame_stacks *stacks, uint64_t tick_ns,
    struct flame_samples_limit limit);

#endif
