/* The metrics of a run, and which of its events give each its inputs. */
#ifndef TOOLS_REQUEST_METRIC_TYPES_H
#define TOOLS_REQUEST_METRIC_TYPES_H

#include "analysis/metric/host.h"
#include "common/request/event_requests.h"

#define NO_EVENT SIZE_MAX

/* A formula, with the index among the events, or NO_EVENT, of each input. */
struct bound_formula {
	struct metric metric;
	size_t *events;
};

struct planned_metric {
	const struct metric_row *row;
	const char *label; /* its name, and on a hybrid CPU its type of core */
	const char *spec;  /* the label, or the user's NAME=FORMULA */
	struct bound_formula value;
	struct bound_formula threshold; /* with no nodes if there is none */

	/* Where all of level 1 is among the metrics. */
	bool in_tree;
	const struct planned_metric *parent;
	const char *sample; /* an event that can be had here, or NULL */
};

struct metric_plan {
	struct metric_host host;
	struct planned_metric *items;
	size_t count;
	const char *notice; /* to show with the metrics, or NULL */
};

struct metric_wishes {
	const char *const *arguments; /* of -M */
	size_t count;
	const struct event_request *model; /* for the events that are added */
	uint32_t counter_limit;
	bool core_wide; /* everything that runs is counted */
};

#endif
