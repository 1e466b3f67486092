#include "common/request/event_requests.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "common/request/tracepoint_patterns.h"

enum { EVENTS_MAX = 4096 };

struct addition {
	struct event_list *events;
	const struct event_request *model;
	enum group_role role; /* of a pattern's next match */
};

bool
event_is_recorded(const struct event_request *event)
{
	return event->use != USE_COUNT ||
	    (event->flags & (PMC_EVENT_EXIT_COUNTS | PMC_EVENT_SWITCH_COUNTS));
}

struct pmc_event_opts
event_opts(const struct event_request *event)
{
	return (struct pmc_event_opts) {
		.size = sizeof(struct pmc_event_opts),
		.flags = event->flags | (event->system ? PMC_EVENT_SYSTEM : 0) |
		    (event->role == GROUP_MEMBER ? PMC_EVENT_MEMBER : 0) |
		    (event->use == USE_TRACE ? PMC_EVENT_TRACE : 0),
		.name = event->name,
		.filter = event->filter,
		.period = event->period,
		.frequency = event->frequency,
	};
}

int
event_list_add_one(struct event_list *events, const char *spec,
    enum group_role role, const struct event_request *model)
{
	const char *filter = model->filter;
	const unsigned last_group =
	    events->count > 0 ? events->items[events->count - 1].group : 0;
	struct event_request *event;

	/* Only a probe's path or a PMU's terms can hold a blank. */
	if (strchr(spec, ' ') != NULL && strpbrk(spec, ":/=") == NULL)
		return failure_set(FAILURE_USAGE,
		    "\"%.200s\" has a blank in it; put commas between events",
		    spec);
	if (events->count == EVENTS_MAX)
		return failure_set(FAILURE_USAGE,
		    "too many events; name at most %d", EVENTS_MAX);
	if (!ARRAY_RESERVE(events->items, events->capacity, events->count + 1))
		return failure_no_memory();
	event = &events->items[events->count++];
	*event = *model;
	event->role = role;
	event->group = last_group + (role != GROUP_MEMBER);
	event->typed = strdup(spec);
	event->spec = strdup(spec);
	event->filter = filter != NULL ? strdup(filter) : NULL;
	if (event->typed == NULL || event->spec == NULL ||
	    (filter != NULL && event->filter == NULL))
		return failure_no_memory();
	return 0;
}

static int
add_match(void *arg, const char *spec)
{
	struct addition *addition = arg;
	const enum group_role role = addition->role;
	static const char unsampled[] = "irq_vectors:irq_work_exit";

	/* Each of its samples would cause another. */
	if (addition->model->use == USE_SAMPLE &&
	    strncmp(spec, unsampled, strlen(unsampled)) == 0) {
		warning("%s is left out: the kernel lets it only be counted",
		    unsampled);
		return 0;
	}
	if (role == GROUP_LEADER)
		addition->role = GROUP_MEMBER;
	return event_list_add_one(
	    addition->events, spec, role, addition->model);
}

static int
add_matches(struct addition *addition, const char *pattern)
{
	const size_t before = addition->events->count;

	if (tracepoint_pattern_expand(pattern, add_match, addition) < 0)
		return -1;
	if (addition->events->count == before)
		return failure_set(FAILURE_USAGE,
		    "\"%.200s\" matches nothing that can be sampled; count it instead",
		    pattern);
	return 0;
}

static int
add_event(void *arg, const char *spec, enum group_role role)
{
	struct addition *addition = arg;

	addition->role = role;
	if (tracepoint_is_pattern(spec))
		return add_matches(addition, spec);
	return event_list_add_one(
	    addition->events, spec, role, addition->model);
}

int
event_list_add(struct event_list *events, const char *text,
    const struct event_request *model)
{
	struct addition addition = { .events = events, .model = model };

	return group_parse(text, add_event, &addition);
}

void
event_list_free(struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++) {
		free(events->items[i].typed);
		free(events->items[i].spec);
		free(events->items[i].filter);
		free(events->items[i].name);
	}
	free(events->items);
	*events = (struct event_list) { 0 };
}
