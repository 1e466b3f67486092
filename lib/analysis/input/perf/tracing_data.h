/* The formats of a perf.data's tracepoints, laid out as in trace-cmd.dat(5). */
#ifndef ANALYSIS_INPUT_PERF_TRACING_DATA_H
#define ANALYSIS_INPUT_PERF_TRACING_DATA_H

#include "analysis/input/perf/attrs.h"
#include "base/strings.h"

/* A zeroed struct is empty. */
struct tracing_data {
	struct traced_event *events;
	size_t count, capacity;
	struct table by_id;
	struct string_arena texts;
	bool big_endian;
};

/* Keeps the formats before any damage, at which the cursor fails. */
int tracing_data_read(struct tracing_data *data, struct cursor *c);
/* Gives a tracepoint its format and, if the file has no other, its name. */
void tracing_data_describe(const struct tracing_data *data,
    const struct attr *attr, struct pmc_record_event *event);
void tracing_data_free(struct tracing_data *data);

#endif
