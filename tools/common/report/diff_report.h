/* The report of what changed since a baseline, for each event of both. */
#ifndef TOOLS_REPORT_DIFF_REPORT_H
#define TOOLS_REPORT_DIFF_REPORT_H

#include "analysis/format/format.h"

/* It follows the request's `flat', and needs its `baseline'. */
extern const struct report_format format_diff;

#endif
