/* Top mode as the table of flat_report.h. */
#ifndef TOOLS_REPORT_FLAT_TOP_H
#define TOOLS_REPORT_FLAT_TOP_H

#include "common/report/top_display.h"

/* It follows the request's `flat'. */
extern const struct top_display flat_top_display;

#endif
