/* From a sample's addresses to a path of locations. */
#ifndef ANALYSIS_PROFILE_STACK_CACHE_H
#define ANALYSIS_PROFILE_STACK_CACHE_H

#include "analysis/profile/locations.h"
#include "analysis/profile/stacks.h"

/*
 * A thread's last stack. As far as the next one has the same return addresses
 * in the same address space, its path stands. A zeroed struct is empty.
 */
struct stack_cache {
	uint64_t scope;
	bool truncated;
	size_t nreturns; /* outermost first, and all of them mapped */
	uint64_t returns[UNWIND_DEPTH_MAX];
	struct stack_path path;
};

/*
 * Makes cache->path the sample's, and counts its faults in `quality'.
 * `off_cpu_thread' is the thread of a sample of off-CPU time, or NULL. False if
 * out of memory.
 */
bool stack_cache_update(struct stack_cache *cache,
    struct location_table *locations, struct machine *machine,
    const struct pmc_record *record,
    const struct profile_thread *off_cpu_thread,
    struct profile_quality *quality);

#endif
