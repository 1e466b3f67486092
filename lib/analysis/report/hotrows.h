/* The rows of top mode's two views. */
#ifndef ANALYSIS_HOTROWS_H
#define ANALYSIS_HOTROWS_H

#include "analysis/report/hotspots.h"
#include "analysis/report/tree.h"

struct hotrows {
	const struct hotspots_view *view;
	uint64_t total; /* not 0 */
	unsigned room;  /* for how many rows */
	hotspots_line_fn *take;
	void *arg;
};

/* The second needs sorted stacks. */
int hotrows_leaves(struct hotrows *rows, const struct folds *stacks,
    const struct tree_scope *scope);
int hotrows_paths(struct hotrows *rows, const struct folds *stacks,
    const struct tree_scope *scope);

#endif
