/* The distinct stacks, as a tree of locations, and the samples on each. */
#ifndef ANALYSIS_STACKS_H
#define ANALYSIS_STACKS_H

#include "analysis/image/unwind.h"
#include "analysis/profile/profile.h"
#include "base/table.h"

/* With a "[truncated]" root. */
enum { PATH_DEPTH_MAX = UNWIND_DEPTH_MAX + 1 };

struct path_step {
	uint32_t location, node;
};

/*
 * A stack, outermost first. Successive stacks of a thread mostly share their
 * outer frames, whose nodes need not be found again.
 */
struct path {
	size_t depth;
	size_t known; /* how many steps have their node */
	struct path_step steps[PATH_DEPTH_MAX];
};

/* A zeroed struct is empty. */
struct stacks {
	struct profile_node *nodes;
	size_t nnodes, node_capacity;
	struct table node_index; /* of those not right after their caller */

	struct profile_entry *entries;
	size_t nentries, entry_capacity;
	struct table entry_index;
};

/* The entry for a path of one step or more; PROFILE_NONE if out of memory. */
uint32_t stacks_entry(
    struct stacks *stacks, uint32_t event, uint32_t thread, struct path *path);
/* Leaves it empty. */
void stacks_free(struct stacks *stacks);

#endif
