#include "common/report/processes_output.h"
#include "common/tool/tool.h"
#include "pmc/options/reading.h"

struct processes_options {
	struct common_options common;
	struct processes_request processes;
};

static int
run(struct option_parser *parser)
{
	struct processes_options *options = parser->values;
	struct run_request *request = &options->common.request;
	const bool partial = options_given(parser, "--process --thread") != 0;
	const struct option_rule rules[] = {
		{ 0, "--cpu --event --region", false,
		    "chooses among samples, and processes are none; choose by --process, --thread or --time" },
		{ 0, "--chain", !partial,
		    "needs every process, so cannot be used with --process or --thread" },
	};

	options->processes.json = options->common.json;
	options->processes.partial = partial;
	request->report.show = processes_show;
	request->report.show_arg = &options->processes;
	if (options_check_rules(parser, rules, nitems(rules)) < 0 ||
	    reading_prepare(parser) < 0)
		return -1;
	return tool_read_logs(request);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 0, "chain", NULL, "only the chain that set the total time",
	    FIELD_OF(processes_options, FLAG, processes.only_chain) },
	{ 0, "min", "SECS", "only those that lived at least this long",
	    FIELD_OF(processes_options, DURATION, processes.min_ns) },
	{ 0 }
};

static const struct option_row argument_rows[] = {
	{ 0, "no-args", NULL, NO_ARGS_HELP,
	    FIELD_OF(processes_options, FLAG, processes.no_arguments) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Which processes:\n", .rows = input_rows },
	{ .rows = rows },
	{ .rows = selection_rows },
	{ "Output:\n", .rows = argument_rows },
	{ .rows = json_rows },
	{ .rows = output_rows },
	{ .rows = verbosity_rows },
};

const struct subcommand subcommand_processes = {
	.name = "processes",
	.summary = "show what ran when, and what set the total time",
	.usage = "[options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc processes", "the tree of processes in pmc.data" },
		{ "pmc processes --chain", "the steps that the rest waited for" },
		{ "pmc processes --min 100ms --no-args", "the long ones, by name" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.values_size = sizeof(struct processes_options),
	.run = run,
};
/* clang-format on */
