/* Counts for programs: --json and --csv. */
#ifndef TOOLS_COUNT_JSON_CSV_H
#define TOOLS_COUNT_JSON_CSV_H

#include "analysis/view/accounting_gaps.h"
#include "common/count/metric_values.h"
#include "common/output/fields.h"

/* `time_ns' is an interval's end, since the run began; otherwise 0. */
void lines_print(struct fields *fields, const char *type,
    const struct count_list *list, uint64_t time_ns);

/* A top-down share, in the same columns. Of its reading, the status counts. */
void lines_print_share(
    struct fields *fields, const struct count *count, double share);

/* In CSV they have the counts' columns, with the name under "event". */
void lines_print_metrics(struct fields *fields, const char *type,
    const struct metric_results *results, uint64_t time_ns);

/* For JSON only, as it has fields of its own. */
void lines_print_gap(struct fields *fields, enum pmc_gap cause, uint64_t size);

#endif
