/* compare: commands side by side, or against a saved result. */
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/overwrite.h"
#include "common/tool/tool.h"
#include "pmc/options/measuring.h"

enum {
	DEFAULT_ROUNDS = 20,
	DEFAULT_MOST_ROUNDS = 100,
	STATUS_COMMAND_FAILED = 2
};

static int
check_commands(struct option_parser *parser)
{
	const struct repeat_request *repeat =
	    &((struct run_request *)parser->values)->repeat;
	char *const *lines = parser->operands;
	const bool compares =
	    lines != NULL && (lines[1] != NULL || repeat->saved != NULL);
	const struct option_rule rule = { 0, "--threshold --stop-early",
		compares, "needs a second command, or --baseline" };

	if (lines == NULL || (!compares && repeat->save == NULL)) {
		parser->wants_usage = lines == NULL;
		return failure_set(FAILURE_USAGE,
		    "nothing to compare; give two or more commands, each in quotes, or one with --save or --baseline");
	}
	for (; *lines != NULL; lines++)
		if (**lines == '-')
			return failure_set(FAILURE_USAGE,
			    "\"%s\" is no command; put options first, and each command with its arguments in quotes",
			    *lines);
	if (repeat->save != NULL && strcmp(repeat->save, "-") == 0)
		return failure_set(
		    FAILURE_USAGE, "--save takes the name of a file, not -");
	return options_check_rules(parser, &rule, 1);
}

static int
run_compare(struct option_parser *parser)
{
	struct run_request *request = parser->values;
	struct repeat_request *repeat = &request->repeat;

	repeat->compare = repeat->peak_memory = true;
	repeat->failure_status = STATUS_COMMAND_FAILED;
	if (repeat->runs == 0)
		repeat->runs =
		    repeat->stop_early ? DEFAULT_MOST_ROUNDS : DEFAULT_ROUNDS;
	if (options_given(parser, "--json"))
		request->count.format = COUNTS_JSON;
	else if (options_given(parser, "--csv"))
		request->count.format = COUNTS_CSV;
	else
		request->count.format = COUNTS_SUMMARY;
	if (request->output == NULL)
		request->output = "-";
	if (check_commands(parser) < 0 ||
	    overwrite_declare("--baseline", repeat->saved, FILE_INPUT) < 0 ||
	    measuring_prepare(parser, USE_COUNT) < 0 ||
	    overwrite_declare("--save", repeat->save, FILE_OUTPUT) < 0)
		return -1;
	return tool_run_live(request);
}

/* clang-format off */
static const struct option_row round_rows[] = {
	COUNTERS_ROW,
	{ 'r', "repeat", "N", "rounds (20), or the most with --stop-early (100)",
	    REQUEST_FIELD(NUMBER, repeat.runs), .least = 2, .most = RUNS_MAX },
	{ 0, "stop-early", NULL, "stop as soon as the verdict is sure",
	    REQUEST_FIELD(FLAG, repeat.stop_early) },
	{ 0 }
};

static const struct option_row saved_rows[] = {
	{ 0, "save", "FILE", "keep the last command's runs",
	    REQUEST_FIELD(TEXT, repeat.save), .completion = COMPLETE_FILE },
	{ 0, "baseline", "FILE", "compare with the runs kept there",
	    REQUEST_FIELD(TEXT, repeat.saved), .completion = COMPLETE_FILE },
	{ 0 }
};

static const struct option_row format_rows[] = {
	{ 0, "markdown", NULL, "a table for a pull request or a job's summary",
	    REQUEST_FIELD(FLAG, repeat.markdown) },
	{ 'j', "json", .help = "JSON lines, for programs" },
	{ 0, "csv", .help = "CSV, under a header" },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to count, and how often:\n", .rows = event_rows },
	{ .rows = metric_rows },
	{ .rows = round_rows },
	{ .rows = repeat_rows },
	{ "Saved results:\n", .rows = saved_rows },
	{ "Output:\n", .rows = format_rows },
	{ .rows = output_rows },
	{ .rows = verbosity_rows },
};

static const char *const exclusive[] = { "--json --csv --markdown", NULL };

static const struct option_hint hints[] = {
	{ "--runs -n", "use -r" },
	{ "--export-markdown", "use --markdown -o FILE" },
	{ "--export-json", "use --json -o FILE, or --save FILE" },
	{ "-i", "for a saved result, use --baseline; for recordings, pmc diff" },
	{ 0 }
};

static void
print_statuses(FILE *out)
{
	(void)fputs("\nExit status: 1 for a regression, 2 if a command failed, "
	    "69 if an event with a\nthreshold could not be counted.\n", out);
}

const struct subcommand subcommand_compare = {
	.name = "compare",
	.summary = "say whether a change helped, or gate a CI job",
	.usage = "[options] 'COMMAND A' 'COMMAND B'...\n"
	    "[options] --save FILE | --baseline FILE 'COMMAND'",
	.examples = (const struct example[]) {
		{ "pmc compare -r 3 ./old ./new", "side by side" },
		{ "pmc compare --stop-early -e faults --threshold 20 ./old ./new",
		    "a gate" },
		{ "pmc compare -r 3 --save base.json ./old", "keep a result" },
		{ "pmc compare -r 3 --baseline base.json --markdown ./new",
		    "and use it" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = exclusive,
	.hints = hints,
	.runs_command = true,
	.print_more_help = print_statuses,
	.run = run_compare,
};
/* clang-format on */
