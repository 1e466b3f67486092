/* The declared counters. Recordings that declare the same one share it. */
#ifndef ANALYSIS_EVENTS_H
#define ANALYSIS_EVENTS_H

#include "analysis/profile/filter.h"
#include "base/macros.h"
#include "base/strings.h"

enum { PROFILE_EVENTS_MAX = 16384 };

struct event_state {
	bool declared;           /* by the current recording */
	bool kept;               /* by the filter */
	const char *common_name; /* its name without its core PMU, or NULL */
};

/* A zeroed struct is empty. */
struct events {
	struct profile_event *items;
	struct event_state *states;
	size_t count, capacity, state_capacity;
	uint64_t excess; /* events past the limit, since the last warning */
	struct table by_key;
	struct string_set strings;
	uint32_t origin;                /* of the current recording */
	bool mixed_rates, mixed_scopes; /* within a shared event */
};

void events_begin_recording(struct events *events, uint32_t origin);
int events_declare(struct events *events, const struct filter *filter,
    const struct pmc_record *record);
void events_warn_of_limit(struct events *events);
void events_free(struct events *events);

/* The event that the current recording calls `key', or PROFILE_NONE. */
static inline uint32_t
events_find(const struct events *events, uint32_t key)
{
	return table_get(&events->by_key, key);
}

static inline void
event_add_sample(struct profile_event *event, uint64_t weight)
{
	if (event->samples++ == 0)
		event->min_weight = event->max_weight = weight;
	event->min_weight = min_u64(event->min_weight, weight);
	event->max_weight = max_u64(event->max_weight, weight);
	event->weight += min_u64(weight, UINT64_MAX - event->weight);
}

#endif
