/* Writes the samples that a request selects as a smaller log. */
#ifndef TOOLS_REPORT_FILTER_LOGS_H
#define TOOLS_REPORT_FILTER_LOGS_H

#include "common/report/report_request.h"

/*
 * The log is compressed, and `path' is as for log_file_open(). `selection' is
 * the filter as the user typed it, or "", for the log to state. An older file
 * stays unless all goes well.
 */
int filter_logs(const struct report_request *request, const char *path,
    const char *selection);

#endif
