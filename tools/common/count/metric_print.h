/* Metrics, and the top-down tree among them, for people. */
#ifndef TOOLS_COUNT_METRIC_PRINT_H
#define TOOLS_COUNT_METRIC_PRINT_H

#include "analysis/util/number_text.h"
#include "common/count/metric_values.h"

/* With about four digits, and "%" if that is what its unit starts with. */
struct number_text metric_amount(double value, const char *unit);
int metrics_print(FILE *out, const struct run_request *request,
    const struct metric_results *results);

#endif
