/* From the arguments of -M to metrics, and the events that they need. */
#ifndef TOOLS_REQUEST_METRIC_PLAN_H
#define TOOLS_REQUEST_METRIC_PLAN_H

#include "common/request/metric_types.h"

/*
 * Adds the metrics' inputs to the events: each metric's as one group, which
 * others share where they fit. NULL with the failure recorded.
 */
struct metric_plan *metric_plan_make(
    const struct metric_wishes *wishes, struct event_list *events);
void metric_plan_free(struct metric_plan *plan);

#endif
