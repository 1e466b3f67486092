/*
 * Stacks by name rather than by address: those that read the same are one. The
 * reports that draw trees or list stacks start from here.
 */
#ifndef ANALYSIS_VIEW_NAMED_STACKS_H
#define ANALYSIS_VIEW_NAMED_STACKS_H

#include "analysis/view/labels.h"
#include "analysis/view/pairing.h"
#include "analysis/view/sampling_error.h"
#include "analysis/view/tree_walk.h"

struct named_stack {
	uint32_t group, thread;
	uint32_t process; /* a label, or TABLE_NONE */
	uint32_t leaf;    /* a node */
	uint64_t samples, weight;
	double squares; /* of the weights */
	uint32_t entry; /* of its profile; after sorting, one of those merged */
	bool baseline;
};

/* The amount is the samples' weight if `weighed', and otherwise their number.
 */
static inline struct tally
tally_of_stack(const struct named_stack *stack, bool weighed)
{
	return (struct tally) { stack->samples,
		weighed ? stack->weight : stack->samples,
		weighed ? stack->squares : (double)stack->samples };
}

/* The stacks and their tree. A zeroed struct is empty. Set labels.also and
 * labels.by_name before use. */
struct named_stacks {
	struct labels labels;
	struct profile_node *nodes; /* whose locations are labels */
	struct named_stack *items;
	size_t nnodes, count, nodes_capacity, capacity;
	/* Until named_stacks_finish(). Most nodes have one child, which needs
	 * no look-up. */
	uint32_t *first_child;
	size_t first_child_capacity;
	struct table other_children;
};

struct named_stacks_source {
	const struct profile *profile;
	/* By event; PROFILE_NONE leaves it out. With NULL, each is a group. */
	const uint32_t *group_of;
	const uint32_t *thread_of; /* by thread; with NULL, all are 0 */
	enum leaf_style leaf;
	bool lines;        /* add file and line to the names */
	bool process_root; /* put the process's name under each stack */
	bool no_tids;      /* take the ids out of frames that name a thread */
	bool baseline;
	const char *process_from, *process_to; /* one to rename, or NULL */
	const struct paired_object *objects;   /* in a comparison; or NULL */
	uint32_t *node_of; /* if set, gets our node for each of the profile's */
};

int named_stacks_add(
    struct named_stacks *stacks, const struct named_stacks_source *source);
/* Ends the adding. Lower labels then come first in the alphabet. */
int named_stacks_finish(struct named_stacks *stacks);
/* Puts finished stacks in alphabetical order from the root, and merges equals.
 */
int named_stacks_sort(struct named_stacks *stacks);
void named_stacks_free(struct named_stacks *stacks);

/* The frames of one stack after another. A zeroed struct is empty. */
struct named_path {
	struct node_path node_path;
	uint32_t process;
	size_t depth;  /* the process included */
	size_t shared; /* outer frames that the stack before had too */
};

/* Moves to one of stacks->items. False if out of memory. The caller frees
 * path->node_path. */
bool named_path_move(struct named_path *path, const struct named_stacks *stacks,
    const struct named_stack *stack);

static inline uint32_t
named_path_label(const struct named_path *path,
    const struct named_stacks *stacks, size_t depth)
{
	if (path->process != TABLE_NONE && depth-- == 0)
		return path->process;
	return stacks->nodes[path->node_path.nodes[depth]].location;
}

#endif
