/* The rows of top mode's two views. */
#ifndef ANALYSIS_FORMAT_TOP_ROWS_H
#define ANALYSIS_FORMAT_TOP_ROWS_H

#include "analysis/format/top.h"
#include "analysis/view/tree.h"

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
