#include "common/tool/tool.h"
#include "pmc/options/measuring.h"

static int
run(struct option_parser *parser)
{
	struct run_request *request = parser->values;

	if (request->record.log == NULL)
		request->record.log = DEFAULT_RECORDING;
	request->record.compressed = true;
	if (measuring_prepare(parser, USE_SAMPLE) < 0)
		return -1;
	return tool_run_live(request);
}

/* clang-format off */
static const struct option_row log_rows[] = {
	{ 'o', "output", "FILE", "the recording (pmc.data); or - or HOST:PORT",
	    REQUEST_FIELD(TEXT, record.log), .completion = COMPLETE_FILE },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to record, and when:\n", .rows = event_rows },
	{ .rows = target_rows },
	{ .rows = start_rows },
	{ "Sampling:\n", .rows = sampling_rows },
	{ .rows = record_rows },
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
		{ "pmc record -p 1234 --duration 1", "a running process" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = (const char *const[]) { "--delay --paused", NULL },
	.runs_command = true,
	.run = run,
};
/* clang-format on */
