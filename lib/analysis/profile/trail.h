/* From a sample's addresses to a path of locations. */
#ifndef ANALYSIS_TRAIL_H
#define ANALYSIS_TRAIL_H

#include "analysis/profile/places.h"
#include "analysis/profile/stacks.h"

/*
 * A thread's last stack. As far as the next one has the same return addresses
 * in the same address space, its path stands. A zeroed struct is empty.
 */
struct trail {
	uint64_t space;
	bool truncated;
	size_t nreturns; /* outermost first, and all of them mapped */
	uint64_t returns[UNWIND_DEPTH_MAX];
	struct path path;
};

/*
 * Makes trail->path the sample's, and counts its faults in `quality'. A sample
 * with no stack is given `stackless'. False if out of memory.
 */
bool trail_follow(struct trail *trail, struct places *places,
    struct machine *machine, const struct pmc_record *record,
    enum marker stackless, struct profile_quality *quality);

#endif
