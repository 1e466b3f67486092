#include "common/run/prepare_events.h"

#include <pmc.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/probe/probe.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "common/target/command.h"
#include "common/target/cpus.h"
#include "common/target/program.h"

/* The event's enum pmc_class, or -1 if it cannot be counted here. */
static int
class_of(const char *spec)
{
	struct pmc_counters *set = pmc_counters_create(NULL);
	struct pmc_event_info info = { .size = sizeof(info) };
	bool found;

	if (set == NULL)
		return -1;
	found = pmc_counters_add(set, spec, NULL) == 0 &&
	    pmc_counters_info(set, 0, &info) == 0;
	pmc_counters_release(set);
	return found ? (int)info.pmc_class : -1;
}

/* With no PMU, libpmc lets a clock stand in for instructions. */
static bool
has_hardware_counters(void)
{
	const int class = class_of("instructions");

	return class >= 0 && class != PMC_CLASS_SOFT;
}

/* The shell splits both `-p {a,b}' and `-p a, b', and b becomes the command. */
static int
check_stray_event(const char *program)
{
	char path[PATH_MAX];

	if (strchr(program, '/') != NULL || program_find(program, path) ||
	    class_of(program) < 0)
		return 0;
	return failure_of_command(STATUS_NOT_FOUND,
	    "\"%s\" is an event, not a command; put the events after %s "
	    "in quotes, as in '{first,second}'",
	    program, front_end->events);
}

static int
add_default_hardware(struct run_request *request)
{
	struct event_request model = request->events.items[0];

	if (!has_hardware_counters()) {
		request->prepared.lacks_hardware = true;
		return 0;
	}
	model.flags |= PMC_EVENT_OPTIONAL;
	return event_list_add(&request->events,
	    "{cpu-cycles,instructions},{branches,branch-misses}", &model);
}

static int
add_topdown(struct run_request *request)
{
	const struct event_request *first = &request->events.items[0];
	const struct event_request model = { .system = first->system,
		.cpus = first->cpus,
		.flags = first->flags & PMC_EVENT_DESCENDANTS };

	if (topdown_plan(&request->prepared.topdown_plan) < 0)
		return -1;
	request->prepared.topdown_first = request->events.count;
	for (size_t i = 0; i < request->prepared.topdown_plan.count; i++) {
		const struct topdown_input *input =
		    &request->prepared.topdown_plan.inputs[i];
		struct event_request event = model;

		event.flags |= input->flags & PMC_EVENT_NO_SPLIT;
		if (event_list_add_one(&request->events, input->spec,
			input->flags & PMC_EVENT_MEMBER ? GROUP_MEMBER :
							  GROUP_LEADER,
			&event) < 0)
			return -1;
	}
	return 0;
}

/* The default event stays only if the metrics need none at all. */
static int
add_metrics(struct run_request *request)
{
	const struct event_request *first = &request->events.items[0];
	const struct event_request model = { .system = first->system,
		.cpus = first->cpus,
		.flags =
		    (first->flags & PMC_EVENT_DESCENDANTS) | PMC_EVENT_OPTIONAL,
		.for_metric = true };
	const struct metric_wishes wishes = { request->metrics.items,
		request->metrics.count, &model, request->count.counter_limit,
		.core_wide = model.system && CPU_COUNT(&model.cpus) == 0 &&
		    request->target.cgroups.count == 0 };

	if (request->default_events)
		event_list_free(&request->events);
	request->default_events = false;
	request->prepared.metrics = metric_plan_make(&wishes, &request->events);
	if (request->prepared.metrics == NULL)
		return -1;
	if (request->events.count > 0)
		return 0;
	return event_list_add(&request->events, "task-clock", &model);
}

static int
replace(char **text, char *better)
{
	if (better == NULL)
		return -1;
	free(*text);
	*text = better;
	return 0;
}

static int
resolve_symbols(struct event_request *event, const char *program)
{
	if (probe_is_specifier(event->typed)) {
		if ((event->name = strdup(event->typed)) == NULL)
			return failure_no_memory();
		if (replace(&event->spec,
			probe_rewrite_specifier(event->typed)) < 0)
			return -1;
	}
	if (event->filter == NULL)
		return 0;
	return replace(
	    &event->filter, probe_rewrite_filter(event->filter, program));
}

/* `online' is empty until it is first needed. */
static int
settle_cpus(struct event_request *event, cpu_set_t *online)
{
	if (CPU_COUNT(online) == 0 && cpus_online(online) < 0)
		return -1;
	event->all_cpus = CPU_COUNT(&event->cpus) == 0;
	if (event->all_cpus)
		event->cpus = *online;
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &event->cpus) && !CPU_ISSET(cpu, online))
			return failure_set(FAILURE_USAGE,
			    "CPU %zu is offline or does not exist; give %s CPUs "
			    "from /sys/devices/system/cpu/online",
			    cpu, front_end->cpus);
	return 0;
}

int
prepare_events(struct run_request *request)
{
	const char *program =
	    request->target.command != NULL ? request->target.command[0] : NULL;
	cpu_set_t online;

	CPU_ZERO(&online);
	if (program != NULL && check_stray_event(program) < 0)
		return -1;
	if (request->metrics.count > 0) {
		if (add_metrics(request) < 0)
			return -1;
	} else if (request->count.topdown) {
		if (add_topdown(request) < 0)
			return -1;
	} else if (request->default_events &&
	    !event_is_recorded(&request->events.items[0]) &&
	    add_default_hardware(request) < 0) {
		return -1;
	}
	for (size_t i = 0; i < request->events.count; i++) {
		struct event_request *event = &request->events.items[i];

		if (resolve_symbols(event, program) < 0 ||
		    (event->system && settle_cpus(event, &online) < 0))
			return -1;
	}
	return 0;
}
