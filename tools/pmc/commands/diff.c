#include <string.h>

#include "analysis/util/failure.h"
#include "common/report/diff_report.h"
#include "common/tool/tool.h"
#include "pmc/options/flat.h"
#include "pmc/options/reading.h"

/* The first input is the baseline. With no second, pmc.data is compared. */
static int
take_baseline(struct option_parser *parser)
{
	struct run_request *request = parser->values;
	struct word_list *logs = &request->logs;

	for (char **name = parser->operands; name != NULL && *name != NULL;
	     name++)
		if (word_list_add(logs, *name) < 0)
			return -1;
	parser->operands = NULL;
	if (logs->count == 0 || logs->count > 2) {
		parser->wants_usage = true;
		return failure_set(FAILURE_USAGE,
		    "name two recordings, the earlier first; or one, to compare " DEFAULT_RECORDING
		    " with");
	}
	if (logs->count == 2 && strcmp(logs->items[0], "-") == 0 &&
	    strcmp(logs->items[1], "-") == 0)
		return failure_set(FAILURE_USAGE,
		    "standard input can be only one of the recordings");
	request->report.baseline = logs->items[0];
	logs->items[0] = logs->items[--logs->count];
	return 0;
}

static int
run(struct option_parser *parser)
{
	struct run_request *request = parser->values;

	if (flat_prepare(parser) < 0 || take_baseline(parser) < 0 ||
	    report_request_add_output(
		&request->report, &format_diff, "-", "the report") < 0 ||
	    reading_prepare(parser) < 0)
		return -1;
	flat_limit_on_terminal(parser);
	return tool_read_logs(request);
}

/* clang-format off */
static const struct option_row share_rows[] = {
	{ 0, "shares", NULL, "compare shares, for runs of different lengths",
	    REQUEST_FIELD(FLAG, report.flat.by_shares) },
	{ 0 }
};

static const struct option_row recording_rows[] = {
	{ 'i', "input", "FILE", "BEFORE, and if repeated AFTER",
	    REQUEST_FIELD(LIST, logs), .completion = COMPLETE_FILE },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to show:\n", .rows = flat_by_rows },
	{ .rows = flat_option_rows },
	{ .rows = share_rows },
	{ "Output:\n", .rows = output_rows },
	{ .rows = json_rows },
	{ "Which samples:\n", .rows = recording_rows },
	{ .rows = selection_rows },
	{ "Names:\n", .rows = frame_rows },
	{ .rows = symbol_rows },
	{ "", .rows = verbosity_rows },
};

const struct subcommand subcommand_diff = {
	.name = "diff",
	.summary = "list what changed between two recordings",
	.usage = "[options] BEFORE [AFTER]",
	.examples = (const struct example[]) {
		{ "pmc diff old.data new.data", "the functions that changed" },
		{ "pmc diff --by object old.data", "the libraries, against pmc.data" },
		{ "pmc diff --sort total old.data new.data", "callees included" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.hints = (const struct option_hint[]) {
		READING_HINTS,
		FLAT_HINTS,
		{ "--compute", "amounts are compared; for perf's delta, use --shares" },
		{ 0 } },
	.run = run,
};
/* clang-format on */
