/* The distinct stacks, as a tree of locations, and the samples on each. */
#ifndef ANALYSIS_STACKS_H
#define ANALYSIS_STACKS_H

#include "analysis/profile/profile.h"
#include "base/table.h"

enum { RECENT_STACKS = 16, RECENT_DEPTH = 256 };

/* Successive stacks of a thread mostly share their outer frames. */
struct recent_stack {
	size_t depth;
	uint32_t locations[RECENT_DEPTH], nodes[RECENT_DEPTH];
};

/* A zeroed struct is empty. */
struct stacks {
	struct profile_node *nodes;
	size_t nnodes, node_capacity;
	struct table node_index;

	struct profile_entry *entries;
	size_t nentries, entry_capacity;
	struct table entry_index;

	struct recent_stack recent[RECENT_STACKS];
};

/*
 * The entry for a stack of one location or more, outermost first; PROFILE_NONE
 * if out of memory.
 */
uint32_t stacks_entry(struct stacks *stacks, uint32_t event, uint32_t thread,
    const uint32_t *locations, size_t depth);
/* Leaves it empty. */
void stacks_free(struct stacks *stacks);

#endif
