/* What a profile lost, cut, could not name or cannot account for, as JSON. */
#ifndef ANALYSIS_VIEW_QUALITY_H
#define ANALYSIS_VIEW_QUALITY_H

#include "analysis/view/report.h"

/*
 * The `quality' line with which every reader's JSON ends. Of the profile it
 * reads only `origin' and `quality', so a reader that keeps no stacks can give
 * report_prepare() one without them. A baseline's is the member "baseline".
 */
void quality_put_json(const struct report *report, struct writer *out);

#endif
