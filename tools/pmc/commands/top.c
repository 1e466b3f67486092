#include "analysis/util/failure.h"
#include "common/report/flat_top.h"
#include "common/tool/tool.h"
#include "pmc/options/flat.h"
#include "pmc/options/measuring.h"
#include "pmc/options/reading.h"

static int
follow_recordings(struct option_parser *parser)
{
	struct common_options *options = parser->values;
	const struct option_rule rule = { 0,
		"-p -a --cgroup --no-inherit --duration -F -c -g --call-graph --no-call-graph --no-runtime-support --unwind --off-cpu",
		false, "is for a live run, and cannot be used with -i" };

	if (options_check_rules(parser, &rule, 1) < 0)
		return -1;
	if (parser->operands != NULL && parser->operands[0] != NULL)
		return failure_set(
		    FAILURE_USAGE, "give either -i or a command, not both");
	if (options->events.count > 1)
		return failure_set(
		    FAILURE_USAGE, "with -i, -e may be given only once");
	if (options->events.count == 1)
		options->request.report.filter.event =
		    options->events.items[0].text;
	if (reading_prepare(parser) < 0)
		return -1;
	return tool_read_logs(&options->request);
}

static int
run(struct option_parser *parser)
{
	struct common_options *options = parser->values;
	struct run_request *request = &options->request;

	request->report.top = true;
	request->report.top_display = &flat_top_display;
	if (flat_prepare(parser) < 0)
		return -1;
	request->report.flat.brief = !options_given(parser, "--limit --min");
	if (request->logs.count > 0)
		return follow_recordings(parser);
	if (options_given(parser, "--time"))
		return failure_set(FAILURE_USAGE,
		    "--time needs -i; to end a live run, use --duration");
	if ((parser->operands == NULL || parser->operands[0] == NULL) &&
	    !options_given(parser, "-p -C --cgroup"))
		options->all_cpus = true;
	if (measuring_prepare(parser, USE_SAMPLE) < 0)
		return -1;
	return tool_run_live(request);
}

/* clang-format off */
static const struct option_row refresh_rows[] = {
	{ 'd', "interval", "SECS", "refresh this often (2)",
	    REQUEST_FIELD(DURATION, report.interval_ns), .least = 1 },
	{ 0, "accumulate", NULL, "keep the samples of earlier intervals",
	    REQUEST_FIELD(FLAG, report.accumulate) },
	{ 0, "process", "PID|NAME", "show only this process",
	    REQUEST_FIELD(TEXT, report.filter.process),
	    .completion = COMPLETE_PROCESS },
	{ 0, "thread", "TID|NAME", "show only this thread",
	    REQUEST_FIELD(TEXT, report.filter.thread) },
	{ 0 }
};

static const struct option_row source_rows[] = {
	{ 0, "off-cpu", NULL, "also show time spent waiting",
	    REQUEST_FIELD(FLAG, record.off_cpu) },
	{ 'i', "input", "FILE", "a recording in place of a live run; or -",
	    REQUEST_FIELD(LIST, logs), .completion = COMPLETE_FILE },
	{ 0, "time", "FROM:TO", "with -i, only this range of seconds",
	    .flags = OPTION_LAST_WINS, .set = option_set_time_range },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to sample (all CPUs):\n", .rows = event_rows },
	{ .rows = target_rows },
	{ .rows = sampling_rows },
	{ .rows = source_rows },
	{ "What to show:\n", .rows = flat_by_rows },
	{ .rows = flat_option_rows },
	{ .rows = refresh_rows },
	{ "Output:\n", .rows = output_rows },
	{ .rows = json_rows },
	{ "Names:\n", .rows = frame_rows },
	{ .rows = symbol_rows },
	{ "", .rows = verbosity_rows },
};

const struct subcommand subcommand_top = {
	.name = "top",
	.summary = "watch what is hottest, live",
	.usage = "[options] [-p PID | -a | --cgroup PATH]\n"
	    "[options] [--] COMMAND [ARG]...\n"
	    "[options] -i FILE",
	.examples = (const struct example[]) {
		{ "pmc top ./app", "a command and its children" },
		{ "pmc top -p 1234 --by thread --duration 1",
		    "the threads of a running process" },
		{ "pmc top -a --duration 1", "the whole machine" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.hints = (const struct option_hint[]) {
		MEASURING_HINTS,
		FLAT_HINTS,
		{ "-I -w --delay", "to refresh at another pace, use -d SECS" },
		{ "-E --entries", "use --limit N" },
		{ "-z --zero", "leave it out; each interval starts afresh already" },
		{ 0 } },
	.runs_command = true,
	.run = run,
};
/* clang-format on */
