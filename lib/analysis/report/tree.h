/*
 * Walks sealed stacks as a tree, parents first. The tree is never built: each
 * branch's stacks are sorted into its children as the walk reaches it.
 */
#ifndef ANALYSIS_TREE_H
#define ANALYSIS_TREE_H

#include "analysis/report/folds.h"

struct branch {
	const struct label *label;
	uint32_t depth; /* 0 for a root */
	bool last;      /* no sibling follows */
	uint64_t amount, samples;
	uint64_t baseline, baseline_samples;
	uint64_t parent_amount;
	uint64_t offset; /* the amount to its left, as in a flame graph */
};

struct tree_walk {
	uint32_t group;
	const uint32_t *group_of; /* merges the stacks' groups; or NULL */
	bool inverted;     /* the roots are the leaves, the children callers */
	bool weighed;      /* amounts are weights, not samples */
	bool alphabetical; /* otherwise the greatest amount comes first */
	/* Returns whether to visit the branch's children. */
	bool (*visit)(void *arg, const struct branch *branch);
	void *arg;
};

int tree_walk(const struct folds *stacks, const struct tree_walk *walk);

#endif
