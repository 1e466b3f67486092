/* The frames of top mode, as lines of text. */
#ifndef ANALYSIS_FORMAT_TOP_H
#define ANALYSIS_FORMAT_TOP_H

#include "analysis/view/report.h"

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

/* A copy of all that the frames show, which outlives the profile. */
struct top_snapshot;

/* With `any_view' it can be drawn in every view; without, only as leaves in the
 * given style. */
struct top_snapshot *top_snapshot_take(
    const struct report *report, bool any_view, enum leaf_style leaf);
void top_snapshot_free(struct top_snapshot *snapshot);

/* Takes an escaped line, and the percentage of the samples that it is about. */
typedef void top_line_fn(void *arg, const char *text, double share);

int top_snapshot_draw(const struct top_snapshot *snapshot,
    const struct top_view *view, top_line_fn *take, void *arg);
/* The report's notes in turn, then NULL. */
const char *top_snapshot_note(
    const struct top_snapshot *snapshot, size_t index);

#endif
