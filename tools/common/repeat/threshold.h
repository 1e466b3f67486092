/* --threshold: the rises that fail a comparison. */
#ifndef TOOLS_REPEAT_THRESHOLD_H
#define TOOLS_REPEAT_THRESHOLD_H

#include "common/repeat/commands.h"
#include "common/repeat/results.h"

enum { STATUS_REGRESSION = 1 };

/* Refuses a threshold for an event that is not among those counted. */
int gate_check_names(const struct options *options);
/* The greatest rise allowed, in percent; or NaN if any is. */
double gate_limit(const struct options *options, const struct metric *metric);
/* Says what failed. Returns 0, STATUS_REGRESSION, or -1 if it cannot tell. */
int gate_judge(const struct options *options, const struct lineup *lineup,
    const struct results *results);

#endif
