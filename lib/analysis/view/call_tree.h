/* The rows of a flat profile as a tree of callees or of callers. */
#ifndef ANALYSIS_VIEW_CALL_TREE_H
#define ANALYSIS_VIEW_CALL_TREE_H

#include "analysis/view/flat_profile.h"

struct call_node {
	uint32_t row;
	uint32_t parent; /* TABLE_NONE at depth 0 */
	uint32_t depth;
	/* Among callers, `self' is what the root spent in itself on this path.
	 */
	struct flat_cost cost;
};

struct call_tree {
	struct call_node *nodes;
	size_t count, capacity;
	/* The nodes to show: depth first, the greatest total first. */
	uint32_t *order;
	size_t shown;
};

/*
 * Whether the row has that name, with or without its folder or parameters; or,
 * unless `exact', whether that is any part of its name.
 */
bool call_tree_matches(
    const struct flat_key *key, const char *name, bool exact);

/*
 * The source has been added to `flat'. With `roots', a tree starts from the
 * outermost call of each flagged row, so its total is the row's. A node under
 * options->least of the whole, or of its flagged root, is not shown. Needs
 * call_tree_free(), even if it fails.
 */
int call_tree_build(struct call_tree *tree, struct flat_profile *flat,
    const struct flat_source *source, const struct flat_options *options,
    const bool *roots);
void call_tree_free(struct call_tree *tree);

#endif
