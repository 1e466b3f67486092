#include <stdlib.h>

#include "analysis/util/failure.h"
#include "analysis/view/flat_rows.h"
#include "common/report/branch_report.h"
#include "common/report/data_report.h"
#include "common/report/flat_report.h"
#include "common/report/metric_report.h"
#include "common/tool/tool.h"
#include "pmc/options/flat.h"
#include "pmc/options/reading.h"

#define TREE_LEAST 0.005

struct report_command {
	struct common_options common;
	const char *callers, *callees;
	bool tree;
	struct word_list metrics;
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
check_data_options(const struct option_parser *parser)
{
	const struct report_request *report =
	    &((const struct run_request *)parser->values)->report;
	const bool data = report->data_by != DATA_BY_NOTHING;
	const struct option_rule rules[] = {
		{ 0, "--tree --callers --callees", !report->by_branch,
		    "cannot be used with --by branch, as branches have no stacks" },
		{ 0, "--sort",
		    !(data || report->by_branch) ||
			report->flat.shape != SHAPE_FLAT,
		    "is for code; data and branches go by their share" },
		{ 0, "-M", !(data || report->by_branch),
		    "is for code and tasks, not for data or branches" },
	};

	return options_check_rules(parser, rules, nitems(rules));
}

/* In a tree, the data is one more level of each stack. */
static const struct report_format *
format_of(const struct report_request *report)
{
	if (report->by_branch)
		return &format_branches;
	return report->data_by != DATA_BY_NOTHING &&
		report->flat.shape == SHAPE_FLAT ?
	    &format_data :
	    &format_flat;
}

static int
add_output(struct option_parser *parser)
{
	struct report_command *command = parser->values;
	struct report_request *report = &command->common.request.report;
	const struct option_rule rules[] = {
		{ 0, "--tree --callers --callees", command->metrics.count == 0,
		    "cannot be used with -M; for figures that take in callees, use --sort total" },
		{ 0, "--event", command->metrics.count == 0,
		    "cannot be used with -M, which chooses its own events" },
	};

	report->flat.metrics = command->metrics.items;
	report->flat.nmetrics = command->metrics.count;
	if (options_check_rules(parser, rules, nitems(rules)) < 0)
		return -1;
	return report_request_add_output(report,
	    command->metrics.count != 0 ? &format_flat_metrics :
					  format_of(report),
	    "-", "the report");
}

static int
run(struct option_parser *parser)
{
	struct run_request *request = parser->values;

	if (flat_prepare(parser) < 0 || choose_shape(parser) < 0 ||
	    check_data_options(parser) < 0 || add_output(parser) < 0 ||
	    reading_prepare(parser) < 0)
		return -1;
	if (request->report.flat.nmetrics != 0 && request->report.nlogs > 1)
		warning(
		    "-M adds up the recordings, so its figures hold only if each has the same events");
	return tool_read_logs(request);
}

static void
release(void *values)
{
	free(((struct report_command *)values)->metrics.items);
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

static const struct option_row metric_rows[] = {
	{ 'M', "metrics", "METRICS", "for each row: a metric, group or NAME=FORMULA",
	    FIELD_OF(report_command, LIST, metrics) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to show:\n", .rows = report_by_rows },
	{ .rows = flat_option_rows },
	{ .rows = tree_rows },
	{ .rows = metric_rows },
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
		{ "pmc report -M 'ms=cpu-clock/1e6'", "a formula, for each function" },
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
		{ "-b --branch-stack", "use --by branch" },
		{ "--mem-mode", "use --by data" },
		{ "--header --header-only", "use pmc info" },
		{ 0 } },
	.values_size = sizeof(struct report_command),
	.run = run,
	.release = release,
};
/* clang-format on */
