/* Counts for people. */
#ifndef TOOLS_COUNT_SUMMARY_H
#define TOOLS_COUNT_SUMMARY_H

#include "common/count/count.h"

/* What was measured, as in "make -j2 and its descendants". */
void summary_print_subject(FILE *out, const struct run_request *request);
int summary_print_counts(
    FILE *out, const struct count_list *list, uint64_t elapsed_ns);
/* A row for each thread, and a column for each process event of `totals'. */
int summary_print_threads(FILE *out, const struct count_list *totals,
    const struct count_list *threads);

#endif
