/* The distinct stacks, as a tree of locations, and the samples on each. */
#ifndef ANALYSIS_STACKS_H
#define ANALYSIS_STACKS_H

#include "analysis/machine/unwind.h"
#include "analysis/profile/profile.h"
#include "base/table.h"

/* With "[truncated]" at one end, and the data at the other. */
enum { STACK_DEPTH_MAX = UNWIND_DEPTH_MAX + 2 };

/*
 * A stack, outermost frame first. Successive stacks of a thread mostly share
 * their outer frames, so one path is reused for them, and keeps those nodes.
 */
struct stack_path {
	size_t depth; /* at least 1 */
	size_t kept;  /* how many outer locations are as in the last stack */
	uint32_t locations[STACK_DEPTH_MAX];
	/* stacks_add() sets these. A hash is of the locations up to there. */
	uint32_t nodes[STACK_DEPTH_MAX];
	uint64_t hashes[STACK_DEPTH_MAX];
};

/* Zeroed, but for `keep_order', it is empty. */
struct stacks {
	struct profile_node *nodes;
	size_t nnodes, node_capacity;
	struct table node_index; /* of those not right after their caller */

	struct profile_entry *entries;
	size_t nentries, entry_capacity;
	uint32_t *first_entry; /* by node, or PROFILE_NONE */
	size_t first_entry_capacity;
	struct table
	    entry_index; /* of those that are not first at their leaf */

	bool keep_order;
	uint32_t *order;
	size_t norder, order_capacity;
};

/* Adds a stack, with no sample: its leaf, or PROFILE_NONE if out of memory. */
uint32_t stacks_intern(struct stacks *stacks, struct stack_path *path);
/* Counts one sample: its entry, or PROFILE_NONE if out of memory. */
uint32_t stacks_add(struct stacks *stacks, struct stack_path *path,
    uint32_t event, uint32_t thread, uint64_t weight);
/* Leaves it empty. */
void stacks_free(struct stacks *stacks);

#endif
