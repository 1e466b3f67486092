/* What the tables that are made from a timeline have in common. */
#ifndef TOOLS_REPORT_TIMELINE_TEXT_H
#define TOOLS_REPORT_TIMELINE_TEXT_H

#include "analysis/util/number_text.h"
#include "analysis/view/report.h"

/* Always in seconds, as a range of time is typed: "1.204 s". */
struct number_text time_since_start(uint64_t ns);
/* A blank line, the time of day at the start, and the report's notes. */
void timeline_print_notes(const struct report *report, FILE *out);

#endif
