#include "common/request/requests.h"

#include <stdlib.h>

#include "analysis/util/failure.h"
#include "base/array.h"

int
word_list_add(struct word_list *list, const char *word)
{
	if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
		return failure_no_memory();
	list->items[list->count++] = word;
	return 0;
}

int
request_add_default_events(
    struct run_request *request, const struct event_request *model)
{
	struct event_request optional = *model;

	if (model->use != USE_COUNT)
		return event_list_add(&request->events, "cpu-clock", model);
	if (event_list_add(&request->events, "task-clock", model) < 0)
		return -1;
	if (request->count.topdown || request->metrics.count > 0)
		return 0;
	/* Without task-clock nothing works, and its refusal says why. */
	optional.flags |= PMC_EVENT_OPTIONAL;
	return event_list_add(&request->events,
	    "context-switches,cpu-migrations,page-faults", &optional);
}

void
request_free(struct run_request *request)
{
	event_list_free(&request->events);
	free(request->target.processes.items);
	free(request->target.cgroups.items);
	free(request->logs.items);
	free(request->metrics.items);
	metric_plan_free(request->prepared.metrics);
	free(request->repeat.thresholds);
}
