#include "pmc/options/measuring.h"

#include <string.h>

#include "analysis/util/failure.h"
#include "common/request/check_files.h"
#include "common/request/tracepoint_patterns.h"
#include "common/request/values.h"

static int
set_period(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct common_options *options = parser->values;

	return value_number(
	    use->name, argument, 1, INT64_MAX, &options->period);
}

/* clang-format off */
const struct option_row event_rows[] = {
	{ 'e', "event", "EVENTS", "a name, a list a,b or a group '{a,b}'",
	    COMMON_FIELD(LIST, events), .completion = COMPLETE_EVENT },
	{ 0 }
};

const struct option_row target_rows[] = {
	{ 'p', "pid", "PID|PATTERN", "running processes; may be repeated",
	    REQUEST_FIELD(LIST, target.processes), .modes = MODE_ONE_RUN,
	    .completion = COMPLETE_PROCESS },
	{ 'a', "all-cpus", NULL, "everything that runs",
	    COMMON_FIELD(FLAG, all_cpus) },
	{ 'C', "cpu", "CPUS", "everything on these CPUs, as in 0,2,4-7",
	    .flags = OPTION_LAST_WINS, .set = option_set_cpus },
	{ 0, "cgroup", "PATH", "a container or service",
	    REQUEST_FIELD(LIST, target.cgroups), .completion = COMPLETE_CGROUP },
	{ 0, "no-inherit", NULL, "leave out child processes",
	    COMMON_FIELD(FLAG, no_inherit) },
	{ 0, "duration", "SECS", "stop after this long",
	    REQUEST_FIELD(DURATION, timing.limit_ns), .least = 1,
	    .modes = MODE_ONE_RUN },
	{ 0 }
};

const struct option_row sampling_rows[] = {
	{ 'F', "frequency", "HZ", "take HZ samples a second (about 1000)",
	    COMMON_FIELD(NUMBER, frequency), .least = 1, .most = INT32_MAX },
	{ 'c', "period", "COUNT", "take a sample every COUNT events",
	    .flags = OPTION_LAST_WINS, .set = set_period },
	{ 0, "no-call-graph", NULL, "take no stacks",
	    COMMON_FIELD(FLAG, no_callchains) },
	{ 0 }
};
/* clang-format on */

static bool
measures_cpus(const struct option_parser *parser)
{
	const struct common_options *options = parser->values;

	return options->all_cpus || CPU_COUNT(&options->cpus) > 0 ||
	    options->request.target.cgroups.count > 0;
}

static int
check_targets(struct option_parser *parser, enum event_use use)
{
	const struct common_options *options = parser->values;
	const struct run_request *request = &options->request;
	const size_t cgroups = request->target.cgroups.count;
	const struct option_rule rules[] = {
		{ 0, "-p --no-inherit --per-thread", !measures_cpus(parser),
		    "is for processes, and cannot be used with -a, -C or --cgroup" },
		{ 0, "-C", cgroups == 0, "cannot be used with --cgroup" },
		{ 0, "--cgroup", cgroups < 2 || use == USE_COUNT,
		    "may be given only once when sampling" },
	};

	if (!request_has_target(request) && !measures_cpus(parser)) {
		parser->wants_usage = true;
		return failure_set(FAILURE_USAGE,
		    "nothing to measure; give a command, -p PID or -a");
	}
	if (options_check_exclusive(parser, "-F -c") < 0)
		return -1;
	return options_check_rules(parser, rules, nitems(rules));
}

/* As with perf, a tracepoint is recorded at every hit unless a rate is given.
 */
static void
record_every_hit(struct event_list *events)
{
	for (size_t i = 0; i < events->count; i++) {
		struct event_request *event = &events->items[i];

		if (event->use == USE_SAMPLE && event->period == 0 &&
		    event->frequency == 0 && tracepoint_is_named(event->spec))
			event->period = 1;
	}
}

static int
add_events(const struct option_parser *parser, enum event_use use)
{
	struct common_options *options = parser->values;
	struct run_request *request = &options->request;
	struct event_request model = { .use = use,
		.system = measures_cpus(parser),
		.cpus = options->cpus,
		.period = options->period,
		.frequency = options->frequency };

	if (!model.system && !options->no_inherit)
		model.flags |= PMC_EVENT_DESCENDANTS;
	if (use == USE_SAMPLE && !options->no_callchains)
		model.flags |= PMC_EVENT_CALLCHAIN;
	for (size_t i = 0; i < options->events.count; i++)
		if (event_list_add(
			&request->events, options->events.items[i], &model) < 0)
			return -1;
	record_every_hit(&request->events);
	request->default_events = request->events.count == 0;
	return request->default_events ?
	    request_add_default_events(request, &model) :
	    0;
}

int
measuring_prepare(struct option_parser *parser, enum event_use use)
{
	struct run_request *request = parser->values;

	request->target.command = parser->operands;
	if (check_targets(parser, use) < 0 || add_events(parser, use) < 0)
		return -1;
	return request_check_files(request);
}
