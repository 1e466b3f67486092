/* Prints, for each event, the programs that have most of its samples. */
#ifndef TOOLS_REPORT_BUSIEST_H
#define TOOLS_REPORT_BUSIEST_H

#include "common/report/report_request.h"

/* At most `limit' rows for each event; the text sums the rest in one more. */
int print_busiest(
    const struct report_request *request, size_t limit, bool json);

#endif
