/* Tables of the most taken and the most mispredicted branches. */
#ifndef TOOLS_REPORT_BRANCH_REPORT_H
#define TOOLS_REPORT_BRANCH_REPORT_H

#include "analysis/format/format.h"

extern const struct report_format format_branches;

#endif
