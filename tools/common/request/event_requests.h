/* The list of requested events. */
#ifndef TOOLS_REQUEST_EVENT_REQUESTS_H
#define TOOLS_REQUEST_EVENT_REQUESTS_H

#include <libpmc/event.h>
#include <sched.h>
#include <stdbool.h>

#include "common/request/event_groups.h"

enum event_use { USE_COUNT, USE_SAMPLE, USE_TRACE };

/* One event, and how it is to be measured. */
struct event_request {
	char *typed;
	char *spec;   /* for libpmc: `typed', with symbols resolved */
	char *filter; /* or NULL */
	char *name;   /* in place of the event's own, or NULL */
	enum event_use use;
	enum group_role role;
	unsigned group; /* from 1; an event alone is a group of its own */
	uint32_t flags; /* PMC_EVENT_*, but for those that role and use imply */
	bool system;
	bool cumulative;
	bool for_metric; /* it was added as an input, and not named */
	bool all_cpus;   /* none was named; set by prepare_events() */
	uint64_t period, frequency;
	cpu_set_t cpus; /* empty for all, until prepare_events() */
};

struct event_list {
	struct event_request *items;
	size_t count, capacity;
};

/* Whether it is sampled or traced, or its counts go into the log. */
bool event_is_recorded(const struct event_request *event);
/* What libpmc is to be told about it. */
struct pmc_event_opts event_opts(const struct event_request *event);
/* Adds the events of a list such as "a,{b,c}", each set up like `model'. */
int event_list_add(struct event_list *events, const char *text,
    const struct event_request *model);
int event_list_add_one(struct event_list *events, const char *spec,
    enum group_role role, const struct event_request *model);
void event_list_free(struct event_list *events);

#endif
