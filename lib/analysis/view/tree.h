/* One group of named stacks as a tree, from the leaves or from the roots. */
#ifndef ANALYSIS_VIEW_TREE_H
#define ANALYSIS_VIEW_TREE_H

#include "analysis/view/named_stacks.h"

struct tree_scope {
	uint32_t group;
	const uint32_t *group_of; /* merges the stacks' groups; or NULL */
	bool weighed;             /* amounts are weights, not samples */
};

static inline bool
tree_holds(const struct tree_scope *scope, const struct named_stack *stack)
{
	return scope->group ==
	    (scope->group_of != NULL ? scope->group_of[stack->group] :
				       stack->group);
}

/* At depth 0 a sampled function, and below that one of its callers. */
struct caller {
	const struct label *label;
	uint32_t depth;
	uint64_t amount, parent_amount;
};

/* Returns whether to go on to its own callers. */
typedef bool caller_fn(void *arg, const struct caller *caller);

/* Visits them depth first, the greatest amount first. */
int tree_callers(const struct named_stacks *stacks,
    const struct tree_scope *scope, caller_fn *visit, void *arg);

struct branch {
	const struct label *label;
	uint32_t depth, parent; /* 0 and TABLE_NONE for a root */
	uint64_t offset;        /* the amount to its left in a flame graph */
	struct tally now, baseline;
	uint64_t self; /* the amount in no callee */
};

struct branches {
	struct branch *items; /* depth first, in alphabetical order */
	size_t count, capacity;
};

/*
 * Of sorted stacks, the branches whose amount is `least' or more, and not 0.
 * The caller frees the items, even after a failure.
 */
int tree_branches(const struct named_stacks *stacks,
    const struct tree_scope *scope, uint64_t least, struct branches *branches);

#endif
