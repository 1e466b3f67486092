/* The frames of top mode, as lines of text. */
#ifndef ANALYSIS_FORMAT_TOP_H
#define ANALYSIS_FORMAT_TOP_H

#include "analysis/format/top_rows.h"

/* A copy of all that the frames show, which outlives the profile. */
struct top_snapshot;

/* With `any_view' it can be drawn in every view; without, only as leaves in the
 * given style. */
struct top_snapshot *top_snapshot_take(
    const struct report *report, bool any_view, enum leaf_style leaf);
void top_snapshot_free(struct top_snapshot *snapshot);

int top_snapshot_draw(const struct top_snapshot *snapshot,
    const struct top_view *view, top_line_fn *take, void *arg);
/* The report's note of this index, or NULL past the last. */
const char *top_snapshot_note(
    const struct top_snapshot *snapshot, size_t index);

#endif
