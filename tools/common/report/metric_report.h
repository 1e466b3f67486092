/* The report of metrics, such as IPC, for each function or other row. */
#ifndef TOOLS_REPORT_METRIC_REPORT_H
#define TOOLS_REPORT_METRIC_REPORT_H

#include "analysis/format/format.h"

/* It follows the request's `flat'. */
extern const struct report_format format_flat_metrics;

#endif
