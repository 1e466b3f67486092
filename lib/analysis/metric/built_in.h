/* The metrics that need no import, and have one name on every CPU. */
#ifndef ANALYSIS_METRIC_BUILT_IN_H
#define ANALYSIS_METRIC_BUILT_IN_H

#include "analysis/metric/table.h"

/* Adds those of portable events: all but top-down. */
int metric_add_built_in(struct metric_table *table);
/* One of those, by its exact name; or NULL. */
const struct metric_row *metric_built_in(const char *name);
/*
 * Whether a specifier, with any scope, names the event that a formula calls
 * `input': by that name, by an alias, or by a vendor's name for it.
 */
bool metric_event_is(const char *spec, const char *input);

#endif
