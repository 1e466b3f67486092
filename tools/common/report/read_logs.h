/* Makes reports from stored or streamed logs. */
#ifndef TOOLS_REPORT_READ_LOGS_H
#define TOOLS_REPORT_READ_LOGS_H

#include "common/report/report_request.h"

/* Merges the request's logs, and writes all that it asks for. */
int report_from_logs(const struct report_request *request);

#endif
