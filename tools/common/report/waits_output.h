/* A recording's waits, as tables or as JSON lines. */
#ifndef TOOLS_REPORT_WAITS_OUTPUT_H
#define TOOLS_REPORT_WAITS_OUTPUT_H

#include "common/report/waits_data.h"

/* A report_show_fn whose argument is a struct waits_request. */
int waits_show(void *request, struct report *report, FILE *out);

#endif
