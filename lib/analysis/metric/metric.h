/*
 * A metric that is ready to be evaluated: the metrics that it names are taken
 * in, and what is known before counting is worked out.
 */
#ifndef ANALYSIS_METRIC_METRIC_H
#define ANALYSIS_METRIC_METRIC_H

#include "analysis/metric/formula.h"
#include "analysis/metric/table.h"

enum {
	METRIC_INPUTS_MAX = 256,
	METRIC_NODES_MAX = 8192,
	METRIC_REFERENCES_MAX = 32 /* metrics that name metrics, in a chain */
};

/* The times are in seconds. */
enum metric_input_kind {
	METRIC_EVENT,
	METRIC_DURATION_TIME,
	METRIC_USER_TIME,
	METRIC_SYSTEM_TIME
};

struct metric_input {
	enum metric_input_kind kind;
	const char *spec; /* an event's specifier, or the time's name */
};

struct metric {
	/* Only numbers, operations and names, whose operands[0] is an input. */
	struct formula_node *nodes;
	size_t count, capacity, root;
	struct metric_input *inputs;
	size_t ninputs, inputs_capacity;
	const char *missing; /* why it can have no value here, or NULL */
	struct string_arena strings;
};

/* What formulas ask about the machine. Any pointer may be NULL. */
struct metric_machine {
	void *arg;
	const char *cpuid;
	/* Whether the specifier names an event, even one that is absent. */
	formula_name_fn *is_event;
	formula_name_fn *has_event;
	/* These give NaN for what is not known. A literal is in lower case. */
	double (*literal)(void *arg, const char *name);
	double (*source_count)(void *arg, const char *spec);
};

/*
 * Compiles `text', which is the formula or the threshold of the row. Whatever
 * the result, the metric is to be freed. It does not refer to the table.
 */
int metric_compile(struct metric *metric, const struct metric_table *table,
    const struct metric_row *row, const char *text,
    const struct metric_machine *machine);
void metric_free(struct metric *metric);

#endif
