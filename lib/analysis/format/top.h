/* The frames of top mode, as lines of text. */
#ifndef ANALYSIS_FORMAT_TOP_H
#define ANALYSIS_FORMAT_TOP_H

#include "analysis/view/report.h"

struct hotspots_view {
	bool tree;       /* paths from the root; otherwise leaves and callers */
	bool merged;     /* counters of one event are added up */
	bool callers;    /* beside each leaf */
	bool skip_links; /* in the tree, a dot for a cheap function */
	unsigned counter; /* counts round those that have samples */
	enum leaf_style leaf;
	double threshold; /* percent */
	unsigned width, height;
};

/* A copy of all that the frames show, which outlives the profile. */
struct hotspots;

/* It can be drawn in any view, or else only as leaves in the given style. */
struct hotspots *hotspots_take(
    const struct report *report, bool any_view, enum leaf_style leaf);
void hotspots_free(struct hotspots *hotspots);

/* Takes an inert line, and the percentage of the samples that it is about. */
typedef void hotspots_line_fn(void *arg, const char *text, double share);

int hotspots_draw(const struct hotspots *hotspots,
    const struct hotspots_view *view, hotspots_line_fn *take, void *arg);
/* The report's notes in turn, then NULL. */
const char *hotspots_note(const struct hotspots *hotspots, size_t index);

#endif
