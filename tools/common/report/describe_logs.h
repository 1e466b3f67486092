/* Prints what a request's logs hold: their sources, events and objects. */
#ifndef TOOLS_REPORT_DESCRIBE_LOGS_H
#define TOOLS_REPORT_DESCRIBE_LOGS_H

#include "common/report/report_request.h"

/* The text lists only the busiest objects, unless the request is verbose. */
int describe_logs(const struct report_request *request, bool json);

#endif
