#include "pmc/options/measuring.h"

#include <string.h>

#include "analysis/util/failure.h"
#include "base/array.h"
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

int
option_add_events(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct named_events *events =
	    &((struct common_options *)parser->values)->events;

	if (!ARRAY_RESERVE(events->items, events->capacity, events->count + 1))
		return failure_no_memory();
	events->items[events->count++] =
	    (struct named_event) { .text = argument,
		    .is_tracer = option_is_among(use, "--trace") };
	return 0;
}

static int
set_filter(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct named_events *events =
	    &((struct common_options *)parser->values)->events;

	if (events->count == 0)
		return failure_set(FAILURE_USAGE,
		    "%s applies to the event before it; put it after -e",
		    use->name);
	if (events->items[events->count - 1].filter != NULL)
		return failure_set(FAILURE_USAGE,
		    "an event takes one %s; join the conditions in it",
		    use->name);
	events->items[events->count - 1].filter = argument;
	return 0;
}

/* A list of pids is split in place. A pattern may hold a comma of its own. */
static int
add_processes(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct run_request *request = parser->values;
	struct word_list *list = &request->target.processes;
	const char *pid;

	if (argument[strspn(argument, ", ")] == '\0')
		return failure_set(
		    FAILURE_USAGE, "the argument of %s is empty", use->name);
	if (argument[strspn(argument, "0123456789, \n")] != '\0')
		return word_list_add(list, argument);
	while ((pid = strsep(&argument, ", \n")) != NULL)
		if (pid[0] != '\0' && word_list_add(list, pid) < 0)
			return -1;
	return 0;
}

/* perf's MODE[,SIZE]. */
static int
set_call_graph(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct common_options *options = parser->values;
	const char *mode = strsep(&argument, ",");

	options->no_callchains = strcmp(mode, "no") == 0;
	if (strcmp(mode, "fp") == 0)
		options->request.record.unwind = UNWIND_FP;
	else if (strcmp(mode, "dwarf") == 0)
		options->request.record.unwind = UNWIND_DWARF;
	else if (!options->no_callchains)
		return failure_set(FAILURE_USAGE,
		    "%s takes fp, dwarf or no, not \"%s\"; leave it out to get "
		    "whole stacks",
		    use->name, mode);
	if (argument != NULL)
		warning("the size after %s %s has no effect: as much of each "
			"stack is taken as the kernel allows",
		    use->name, mode);
	return 0;
}

static int
set_frequency(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct common_options *options = parser->values;

	if (strcmp(argument, "max") == 0)
		return failure_set(FAILURE_USAGE,
		    "%s takes a number; `sysctl "
		    "kernel.perf_event_max_sample_rate' shows the highest",
		    use->name);
	return value_number(
	    use->name, argument, 1, INT32_MAX, &options->frequency);
}

/* clang-format off */
const struct option_row event_rows[] = {
	{ 'e', "event", "EVENTS", "a name, a list a,b or a group '{a,b}'",
	    .flags = OPTION_REPEATS, .set = option_add_events,
	    .completion = COMPLETE_EVENT },
	{ 0, "filter", "EXPR", "filter the tracepoint or tracer named before it",
	    .flags = OPTION_REPEATS, .set = set_filter },
	{ 0 }
};

const struct option_row metric_rows[] = {
	{ 'M', "metrics", "METRICS", "a metric, a group of them, or 'NAME=FORMULA'",
	    REQUEST_FIELD(LIST, metrics) },
	{ 0 }
};

const struct option_row target_rows[] = {
	{ 'p', "pid", "PID|PATTERN", "running processes; a command then only sets the time",
	    .flags = OPTION_REPEATS, .set = add_processes, .modes = MODE_ONE_RUN,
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
	    .flags = OPTION_LAST_WINS, .set = set_frequency },
	{ 'c', "period", "COUNT", "take a sample every COUNT events",
	    .flags = OPTION_LAST_WINS, .set = set_period },
	{ 'g', .help = "take stacks, as is the default" },
	{ 0, "call-graph", "fp|dwarf|no", "perf's spelling of --unwind",
	    .flags = OPTION_LAST_WINS, .set = set_call_graph,
	    .choices = "fp dwarf no" },
	{ 0, "no-call-graph", NULL, "take no stacks",
	    COMMON_FIELD(FLAG, no_callchains) },
	{ 0, "no-runtime-support", NULL,
	    "set nothing for Python, Node, Java or .NET",
	    COMMON_FIELD(FLAG, no_runtime_support) },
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
	if (options_check_exclusive(parser, "-F -c") < 0 ||
	    options_check_exclusive(parser, "-g --no-call-graph") < 0 ||
	    options_check_exclusive(
		parser, "--call-graph --unwind --no-call-graph") < 0)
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

static struct event_request
model_event(const struct option_parser *parser, enum event_use use)
{
	const struct common_options *options = parser->values;
	struct event_request model = { .use = use,
		.system = measures_cpus(parser),
		.cpus = options->cpus };

	if (!model.system && !options->no_inherit)
		model.flags |= PMC_EVENT_DESCENDANTS;
	if (use != USE_SAMPLE)
		return model;
	model.period = options->period;
	model.frequency = options->frequency;
	if (!options->no_callchains)
		model.flags |= PMC_EVENT_CALLCHAIN;
	return model;
}

static int
add_events(const struct option_parser *parser, enum event_use use)
{
	struct common_options *options = parser->values;
	struct run_request *request = &options->request;
	struct event_request model = model_event(parser, use);

	request->default_events = options->events.count == 0;
	if (request->default_events)
		return request_add_default_events(request, &model);
	for (size_t i = 0; i < options->events.count; i++) {
		const struct named_event *named = &options->events.items[i];

		model = model_event(parser, named->is_tracer ? USE_TRACE : use);
		model.filter = named->filter;
		if (event_list_add(&request->events, named->text, &model) < 0)
			return -1;
	}
	record_every_hit(&request->events);
	return 0;
}

int
measuring_prepare(struct option_parser *parser, enum event_use use)
{
	struct run_request *request = parser->values;

	request->target.command = parser->operands;
	request->target.command_unmeasured =
	    request->target.processes.count > 0;
	request->record.regions =
	    use == USE_SAMPLE && !request->target.command_unmeasured;
	request->record.runtime_support = use == USE_SAMPLE &&
	    !((struct common_options *)parser->values)->no_runtime_support;
	if (check_targets(parser, use) < 0 || add_events(parser, use) < 0)
		return -1;
	return request_check_files(request);
}
