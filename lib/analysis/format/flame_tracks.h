/* The page's tracks: each task's states, and the marks. In microseconds. */
#ifndef ANALYSIS_FORMAT_FLAME_TRACKS_H
#define ANALYSIS_FORMAT_FLAME_TRACKS_H

#include "analysis/format/flame_stacks.h"
#include "analysis/profile/timeline.h"

struct flame_tracks {
	const struct flame *flame;
	const struct timeline *timeline;
	/* Shorter states are summed with their neighbours; or 0. */
	uint64_t shortest_state_ns;
	/* Shorter regions are left out; or 0. */
	uint64_t shortest_region_ns;
	size_t regions_left_out;
	struct labels names; /* of the regions */
	struct pack states, marks;
};

/*
 * Chooses how much detail the page can hold, and flags in `wanted' the flame's
 * nodes that are the stacks of its waits and wakers.
 */
void flame_tracks_plan(struct flame_tracks *tracks, bool *wanted);
/* False if out of memory. */
bool flame_tracks_pack(
    struct flame_tracks *tracks, const struct flame_stacks *stacks);
void flame_tracks_free(struct flame_tracks *tracks);

#endif
