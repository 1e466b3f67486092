/* Shares out the inputs of metrics among as few groups of events as will do. */
#ifndef TOOLS_REQUEST_METRIC_GROUPS_H
#define TOOLS_REQUEST_METRIC_GROUPS_H

#include "common/request/metric_types.h"

/* Adds the groups to the events, unless those hold all of a metric's already.
 */
int metric_groups_add(struct metric_plan *plan,
    const struct metric_wishes *wishes, struct event_list *events);
/* Finds the inputs among the events, in one group if one has them all. */
int metric_groups_bind(
    struct bound_formula *formula, const struct event_list *events);

#endif
