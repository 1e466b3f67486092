/* The events of a perf.data, and which of them each record belongs to. */
#ifndef ANALYSIS_INPUT_PERF_ATTRS_H
#define ANALYSIS_INPUT_PERF_ATTRS_H

#include <libpmc/record.h>

#include "analysis/input/perf/format.h"
#include "base/table.h"

/* What we use of a struct perf_event_attr. */
struct attr {
	uint32_t type;
	uint64_t config, period, frequency;
	struct perf_layout layout;
	uint32_t scope, precise, max_stack;
	bool inherit;
	bool monotonic; /* its clock is CLOCK_MONOTONIC */
	char *name;     /* NULL unless the file gives one */
};

/* A zeroed struct is empty. */
struct attrs {
	struct attr *items;
	size_t count, capacity;
	struct table by_id;
	size_t nids;
	uint64_t excess_events, excess_ids; /* left out, past the limits */
};

/*
 * Adds an event from its attributes and the array of its ids. The samples of
 * an event or id past the limits will be of no event.
 */
int attrs_add(struct attrs *attrs, struct cursor bytes, struct cursor ids,
    const char *input_name);
/* Does nothing for an event that does not exist. */
int attrs_name(struct attrs *attrs, uint32_t event, const char *name);
void attrs_warn_of_limits(struct attrs *attrs);
void attrs_free(struct attrs *attrs);

/*
 * The index of a kernel record's event, or PMC_RECORD_NO_EVENT if its id is
 * unknown. There must be at least one event.
 */
uint32_t attrs_event_of(
    const struct attrs *attrs, const struct perf_record *raw);

/* The records that perf synthesizes have id 0, and the first event's layout. */
static inline const struct attr *
attrs_get(const struct attrs *attrs, uint32_t event)
{
	return &attrs->items[event < attrs->count ? event : 0];
}

/* The fields of a sample up to its period, which include all of sample_id. */
#define SAMPLE_HEAD_FIELDS                                           \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
	    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |   \
	    PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

/* Without its event, a sample can be decoded only up to its period. */
static inline struct perf_layout
attrs_layout(const struct attrs *attrs, uint32_t event)
{
	struct perf_layout layout = attrs_get(attrs, event)->layout;

	if (event == PMC_RECORD_NO_EVENT)
		layout.sample_type &= SAMPLE_HEAD_FIELDS;
	return layout;
}

enum { ATTR_NAME_SIZE = 64 };

/* `buffer' holds the name if the file gives none. */
struct pmc_record_event attr_describe(
    const struct attr *attr, char buffer[ATTR_NAME_SIZE]);
/* Whether it is there only to carry maps and the like. */
bool attr_is_dummy(const struct attr *attr);

#endif
