/* What is printed after the reports: how far to trust them. */
#ifndef ANALYSIS_FORMAT_STATISTICS_H
#define ANALYSIS_FORMAT_STATISTICS_H

#include "analysis/view/report.h"

/* FreeBSD's block, with its zeros if `verbose', and then the notes. */
void statistics_write(
    const struct report *report, struct writer *out, bool verbose);

#endif
