#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/endpoint.h"
#include "analysis/util/failure.h"
#include "base/array.h"
#include "common/report/flat_report.h"
#include "common/tool/tool.h"
#include "pmc/next_commands.h"
#include "pmc/options/measuring.h"

static bool
has_events(const struct run_request *request, enum event_use use)
{
	for (size_t i = 0; i < request->events.count; i++)
		if (request->events.items[i].use == use)
			return true;
	return false;
}

static bool
rotates(const struct record_request *record)
{
	return record->rotate_ns != 0 || record->rotate_bytes != 0;
}

static int
check_options(const struct option_parser *parser)
{
	const struct common_options *options = parser->values;
	const struct run_request *request = &options->request;
	const struct option_rule rules[] = {
		{ NEEDS_SAMPLING, "-F -c -d -b -g --call-graph --no-call-graph",
		    has_events(request, USE_SAMPLE),
		    "is for samples, not for a trace; add an event with -e" },
		{ NEEDS_TRACING, NULL, has_events(request, USE_TRACE),
		    "needs --trace" },
		{ 0, "--rotate-keep", rotates(&request->record),
		    "needs --rotate-time or --rotate-size" },
	};

	if (strcmp(request->record.log, "-") == 0 && isatty(STDOUT_FILENO))
		return failure_set(FAILURE_USAGE,
		    "-o - would write binary data to the terminal; name a file");
	return options_check_rules(parser, rules, nitems(rules));
}

/* Whether the recording is one file, which can be read when it has ended. */
static bool
is_kept_whole(const struct record_request *record)
{
	struct stat st;

	return !rotates(record) && strcmp(record->log, "-") != 0 &&
	    !endpoint_is_network(record->log) &&
	    (stat(record->log, &st) != 0 || S_ISREG(st.st_mode));
}

struct record_options {
	struct common_options common;
	bool no_states, no_wakers, no_arguments;
};

/* The default clock has neither data addresses nor branch records. */
static int
choose_default_event(struct option_parser *parser)
{
	static char cycles[] = "cycles", faults[] = "page-faults";
	struct common_options *options = parser->values;
	const struct record_request *record = &options->request.record;
	struct named_events *events = &options->events;

	if (events->count != 0 || !(record->data || record->branches))
		return 0;
	if (!ARRAY_RESERVE(events->items, events->capacity, 1))
		return failure_no_memory();
	events->items[events->count++] =
	    (struct named_event) { .text = record->branches ? cycles : faults };
	return 0;
}

static void
choose_sample_fields(struct run_request *request)
{
	const struct record_request *record = &request->record;
	struct event_list *events = &request->events;

	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].use == USE_SAMPLE)
			events->items[i].flags |= PMC_EVENT_ADDRESS |
			    (record->data ? PMC_EVENT_MEMORY : 0) |
			    (record->branches ? PMC_EVENT_BRANCHES : 0);
}

static int
choose_timeline(struct option_parser *parser)
{
	struct record_options *options = parser->values;
	struct record_request *record = &options->common.request.record;
	const struct option_rule rules[] = {
		{ 0, "--no-wakers", record->off_cpu,
		    "is for use with --off-cpu" },
	};

	/* With only some CPUs, a thread on another would seem blocked. */
	record->switches =
	    !options->no_states && CPU_COUNT(&options->common.cpus) == 0;
	record->wakers = !options->no_wakers;
	record->arguments = !options->no_arguments;
	record->hide_command_arguments = options->no_arguments;
	return options_check_rules(parser, rules, nitems(rules));
}

static int
run(struct option_parser *parser)
{
	struct run_request *request = parser->values;
	struct record_request *record = &request->record;
	bool sums_up;
	int status;

	if (record->log == NULL)
		record->log = DEFAULT_RECORDING;
	record->compressed = !options_given(parser, "--uncompressed");
	record->progress = request->verbosity > 0;
	if (choose_default_event(parser) < 0 ||
	    measuring_prepare(parser, USE_SAMPLE) < 0 ||
	    check_options(parser) < 0 || choose_timeline(parser) < 0)
		return -1;
	choose_sample_fields(request);
	sums_up = request->verbosity > 0 && is_kept_whole(record);
	if (sums_up && parser->operands == NULL)
		request->output = "-";
	/* A trace takes far longer to decode than to record. */
	if (sums_up && !has_events(request, USE_TRACE) &&
	    flat_report_request_brief(&request->report) < 0)
		return -1;
	status = tool_run_live(request);
	if (status >= 0 && sums_up)
		print_next_commands(
		    request->output != NULL ? stdout : stderr, record);
	return status;
}

/* clang-format off */
static const struct option_row trace_rows[] = {
	TRACE_ROW(option_add_events),
	{ 0 }
};

static const struct option_row field_rows[] = {
	{ 'd', "data", NULL, "take data addresses; by default, of page faults",
	    REQUEST_FIELD(FLAG, record.data) },
	{ 'b', "branch-any", NULL, "take the latest branches; by default, on cycles",
	    REQUEST_FIELD(FLAG, record.branches) },
	{ 0 }
};

static const struct option_row log_rows[] = {
	{ 'o', "output", "FILE", "the recording (pmc.data); or - or HOST:PORT",
	    REQUEST_FIELD(TEXT, record.log), .completion = COMPLETE_FILE },
	{ 0, "uncompressed", .help = "a plain pmclog, which FreeBSD reads too" },
	{ 0 }
};

static const struct option_row timeline_rows[] = {
	{ 0, "no-states", NULL, "leave out when threads ran and waited",
	    FIELD_OF(record_options, FLAG, no_states) },
	{ 0, "no-wakers", NULL, "with --off-cpu: leave out who ends a wait",
	    FIELD_OF(record_options, FLAG, no_wakers) },
	{ 0, "no-args", NULL, NO_ARGS_HELP,
	    FIELD_OF(record_options, FLAG, no_arguments) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to record, and when:\n", .rows = event_rows },
	{ .rows = trace_rows },
	{ .rows = target_rows },
	{ .rows = start_rows },
	{ "How:\n", .rows = sampling_rows },
	{ .rows = field_rows },
	{ .rows = record_rows },
	{ "Threads and processes:\n", .rows = timeline_rows },
	{ "Output:\n", .rows = log_rows },
	{ .rows = verbosity_rows },
};

const struct subcommand subcommand_record = {
	.name = "record",
	.summary = "record where a program spends its time",
	.usage = "[options] [--] COMMAND [ARG]...\n"
	    "[options] -p PID | -a | --cgroup PATH",
	.examples = (const struct example[]) {
		{ "pmc record ./app", "a command and its children" },
		{ "pmc record --off-cpu ./app", "its waits too" },
		{ "pmc record -e page-faults -c 1 ./app", "every page fault" },
		{ "pmc record -p 1234 --duration 0.5", "a running process" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = (const char *const[]) { "--delay --paused",
	    "--off-cpu --no-states", NULL },
	.hints = (const struct option_hint[]) {
		MEASURING_HINTS,
		{ "-z --compression-level", "recordings are compressed already" },
		{ "-m --mmap-pages", "buffers are sized for the rate; if samples "
		    "are lost, lower -F" },
		{ "-W --weight", "-d takes latencies too" },
		{ "-j --branch-filter", "use -b, which takes every kind of branch" },
		{ "--freq", "use -F" },
		{ "--count -r", "for a sample every N events, use -c N" },
		{ "-s --stat", "for counts, use pmc stat" },
		{ "-T --timestamp --sample-cpu -P -R --raw-samples",
		    "every sample has its time, CPU, period and fields" },
		{ "--switch-events", "switches are recorded already; for their stacks, use --off-cpu" },
		{ "--switch-output", "use --rotate-time or --rotate-size" },
		{ "--json", "record first, and then use pmc report --json" },
		{ 0 } },
	.runs_command = true,
	.values_size = sizeof(struct record_options),
	.run = run,
};
/* clang-format on */
