#include "analysis/view/flat_rows.h"
#include "common/report/flat_report.h"
#include "common/tool/tool.h"
#include "pmc/options/flat.h"
#include "pmc/options/reading.h"

#define TREE_LEAST 0.005

struct report_command {
	struct common_options common;
	const char *callers, *callees;
	bool tree;
};

static int
choose_shape(struct option_parser *parser)
{
	struct report_command *command = parser->values;
	struct flat_options *flat = &command->common.request.report.flat;
	const struct option_rule rules[] = {
		{ 0, "--tree --callers --callees",
		    flat_groupings[flat->by].of_frame != NULL,
		    "needs rows that are code; pick a task with --process or --thread, not --by" },
		{ 0, "--sort", flat->by_total,
		    "cannot order a tree, which goes by total" },
	};

	if (!options_given(parser, "--tree --callers --callees")) {
		flat_limit_on_terminal(parser);
		return 0;
	}
	flat->shape = command->tree  ? SHAPE_TREE :
	    command->callers != NULL ? SHAPE_CALLERS :
				       SHAPE_CALLEES;
	flat->focus =
	    command->callers != NULL ? command->callers : command->callees;
	if (!options_given(parser, "--min"))
		flat->least = TREE_LEAST;
	return options_check_rules(parser, rules, nitems(rules));
}

static int
run(struct option_parser *parser)
{
	struct run_request *request = parser->values;

	if (flat_prepare(parser) < 0 || choose_shape(parser) < 0 ||
	    report_request_add_output(
		&request->report, &format_flat, "-", "the report") < 0 ||
	    reading_prepare(parser) < 0)
		return -1;
	return tool_read_logs(request);
}

/* clang-format off */
static const struct option_row tree_rows[] = {
	{ 0, "callers", "NAME", "who calls this function, and who calls them",
	    FIELD_OF(report_command, TEXT, callers) },
	{ 0, "callees", "NAME", "what this function calls",
	    FIELD_OF(report_command, TEXT, callees) },
	{ 0, "tree", NULL, "all calls, from the outermost inwards",
	    FIELD_OF(report_command, FLAG, tree) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to show:\n", .rows = flat_option_rows },
	{ .rows = tree_rows },
	{ "Output:\n", .rows = output_rows },
	{ .rows = json_rows },
	READING_SECTIONS,
};

const struct subcommand subcommand_report = {
	.name = "report",
	.summary = "list what is hottest in a recording",
	.usage = "[options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc report", "the hottest functions of pmc.data" },
		{ "pmc report --by line --limit 10", "the ten hottest lines" },
		{ "pmc report --callers work", "how work() is reached" },
		{ "pmc report --tree --min 5", "the calls that take 5% or more" },
		{ "pmc report --json old.data", "another recording, for a script" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = (const char *const[]) { "--callers --callees --tree", NULL },
	.hints = (const struct option_hint[]) {
		READING_HINTS,
		FLAT_HINTS,
		{ "-g --call-graph -G --inverted",
		    "use --tree, --callers NAME or --callees NAME" },
		{ "-S --symbols", "use --callers NAME or --callees NAME" },
		{ "--header --header-only", "use pmc info" },
		{ 0 } },
	.values_size = sizeof(struct report_command),
	.run = run,
};
/* clang-format on */
