/* --threshold: the rises that fail a comparison. */
#ifndef TOOLS_REPEAT_THRESHOLD_H
#define TOOLS_REPEAT_THRESHOLD_H

#include "common/repeat/commands.h"
#include "common/repeat/results.h"

enum { STATUS_REGRESSION = 1 };

/* Refuses a threshold for an event that is not among those counted. */
int threshold_check_names(const struct run_request *request);
/* The greatest rise allowed, in percent; or NaN if any is. */
double threshold_of(const struct run_request *request,
    const struct results *results, const struct event_results *measured);
/* Says what failed. Returns 0, STATUS_REGRESSION, or -1 if it cannot tell. */
int threshold_check_results(const struct run_request *request,
    const struct command_list *commands, const struct results *results);
/* Whether one threshold is surely passed, or none is; with no thresholds,
 * whether the events surely differ. */
bool threshold_verdict_is_sure(
    const struct run_request *request, const struct results *results);

#endif
