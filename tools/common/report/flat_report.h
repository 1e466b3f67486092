/* The report of what is hottest: a table or tree for each event, and notes. */
#ifndef TOOLS_REPORT_FLAT_REPORT_H
#define TOOLS_REPORT_FLAT_REPORT_H

#include "common/report/report_request.h"

/* It follows the request's `flat'. */
extern const struct report_format format_flat;

/* Asks for the ten hottest functions and the notes, on the request's stream. */
int flat_report_request_brief(struct report_request *request);

#endif
