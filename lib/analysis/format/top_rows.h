/* The rows of top mode's two views. */
#ifndef ANALYSIS_FORMAT_TOP_ROWS_H
#define ANALYSIS_FORMAT_TOP_ROWS_H

#include "analysis/view/tree.h"

struct top_view {
	bool tree;       /* paths from the root; otherwise leaves and callers */
	bool merged;     /* counters of one event are added up */
	bool callers;    /* beside each leaf */
	bool skip_links; /* in the tree, a dot for a function under the
			    threshold */
	unsigned counter; /* which of those with samples, modulo their number */
	enum leaf_style leaf;
	double threshold; /* percent */
	unsigned width, height;
};

/* Takes an escaped line, and the percentage of the samples that it is about. */
typedef void top_line_fn(void *arg, const char *text, double share);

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
