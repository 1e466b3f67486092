/* The distinct stacks, as a tree of locations, and the samples on each. */
#ifndef ANALYSIS_STACKS_H
#define ANALYSIS_STACKS_H

#include "analysis/machine/unwind.h"
#include "analysis/profile/profile.h"
#include "base/table.h"

enum {
	STACK_DEPTH_MAX = UNWIND_DEPTH_MAX + 1, /* with "[truncated]" */
	STACK_LANES = 16
};

/*
 * Successive stacks of a thread mostly share their outer frames, so each is
 * given as a change to the last one in its lane. No stack is empty.
 */
struct stack_sample {
	uint32_t event, thread, lane;
	uint16_t kept,
	    added; /* outer frames of that stack; locations after them */
	uint64_t weight;
};

/* Zeroed, but for `keep_order', it is empty. */
struct stacks {
	struct profile_node *nodes;
	size_t nnodes, node_capacity;
	struct table node_index; /* of those not right after their caller */

	struct profile_entry *entries;
	size_t nentries, entry_capacity;
	struct table entry_index;

	bool keep_order;
	uint32_t *order;
	size_t norder, order_capacity;

	uint32_t *lanes[STACK_LANES]; /* the last stack's nodes */
};

/*
 * `locations' has each sample's in turn, outermost first. False if out of
 * memory.
 */
bool stacks_count(struct stacks *stacks, const struct stack_sample *samples,
    size_t count, const uint32_t *locations);
/* Leaves it empty. */
void stacks_free(struct stacks *stacks);

#endif
