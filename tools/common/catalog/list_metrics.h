/* The metrics' part of the list of what can be measured. */
#ifndef TOOLS_CATALOG_LIST_METRICS_H
#define TOOLS_CATALOG_LIST_METRICS_H

#include <stdbool.h>
#include <stdio.h>

struct metric_query {
	const char *text; /* in the name, or the name of a group; or NULL */
	bool all;         /* those that cannot be had here too */
	bool json;
};

/* Adds to `shown', which counts what the list has so far. */
int list_metrics(FILE *out, const struct metric_query *query, size_t *shown);

#endif
