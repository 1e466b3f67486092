/* The rows of top mode's two views. */
#ifndef ANALYSIS_FORMAT_TOP_ROWS_H
#define ANALYSIS_FORMAT_TOP_ROWS_H

#include "analysis/format/top.h"
#include "analysis/view/tree.h"

struct top_rows {
	const struct top_view *view;
	uint64_t total; /* not 0 */
	unsigned room;  /* for how many rows */
	top_line_fn *take;
	void *arg;
};

/* top_rows_paths() needs sorted stacks. */
int top_rows_leaves(struct top_rows *rows, const struct named_stacks *stacks,
    const struct tree_scope *scope);
int top_rows_paths(struct top_rows *rows, const struct named_stacks *stacks,
    const struct tree_scope *scope);

#endif
