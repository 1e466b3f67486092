#include "pmc/options/flat.h"

#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/view/flat_rows.h"
#include "common/request/values.h"

#define BY_CHOICES "function object line process thread"
#define REPORT_BY_CHOICES BY_CHOICES " data mapping page branch"

enum { TERMINAL_ROWS = 25 };

static struct flat_options *
options_of(const struct option_parser *parser)
{
	return &((struct run_request *)parser->values)->report.flat;
}

/* As `perf report --sort' spells them. */
static const char *
grouping_of_perf_key(const char *key)
{
	static const char *const pairs[][2] = { { "sym", "function" },
		{ "symbol", "function" }, { "dso", "object" },
		{ "srcline", "line" }, { "comm", "process" },
		{ "pid", "thread" }, { "tid", "thread" } };

	for (size_t i = 0; i < nitems(pairs); i++)
		if (strcmp(key, pairs[i][0]) == 0)
			return pairs[i][1];
	return key;
}

/* BY_COUNT if there is none. */
static enum flat_by
grouping_named(const char *name)
{
	enum flat_by by = 0;

	name = grouping_of_perf_key(name);
	while (by < BY_COUNT && strcmp(name, flat_groupings[by].name) != 0 &&
	    strcmp(name, flat_groupings[by].plural) != 0)
		by++;
	return by;
}

static int
set_by(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	const enum flat_by by = grouping_named(argument);

	if (by == BY_COUNT)
		return failure_set(FAILURE_USAGE,
		    "illegal value \"%s\" for %s; give one of: %s", argument,
		    use->name, use->row.choices);
	options_of(parser)->by = by;
	return 0;
}

static enum data_by
data_grouping_named(const char *name)
{
	static const struct {
		const char *name;
		enum data_by by;
	} names[] = { { "data", DATA_BY_VARIABLE },
		{ "variable", DATA_BY_VARIABLE },
		{ "symbol_daddr", DATA_BY_VARIABLE },
		{ "mapping", DATA_BY_MAPPING },
		{ "dso_daddr", DATA_BY_MAPPING }, { "page", DATA_BY_PAGE } };

	for (size_t i = 0; i < nitems(names); i++)
		if (strcmp(name, names[i].name) == 0)
			return names[i].by;
	return DATA_BY_NOTHING;
}

static int
set_report_by(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct report_request *report =
	    &((struct run_request *)parser->values)->report;

	report->flat.by = BY_FUNCTION;
	report->data_by = data_grouping_named(argument);
	report->by_branch = strcmp(argument, "branch") == 0 ||
	    strcmp(argument, "branches") == 0;
	return report->data_by != DATA_BY_NOTHING || report->by_branch ?
	    0 :
	    set_by(parser, use, argument);
}

static int
set_sort(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	const enum flat_by by = grouping_named(argument);

	options_of(parser)->by_total = strcmp(argument, "total") == 0;
	if (options_of(parser)->by_total || strcmp(argument, "self") == 0)
		return 0;
	return failure_set(FAILURE_USAGE,
	    "illegal value \"%s\" for %s; give self or total, and choose the rows with --by %s",
	    argument, use->name,
	    by != BY_COUNT ? flat_groupings[by].name : "WHAT");
}

static int
set_least(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	return value_share(use->name, argument, &options_of(parser)->least);
}

/* clang-format off */
const struct option_row flat_by_rows[] = {
	{ 0, "by", "WHAT", "rows: function, object, line, process or thread",
	    .flags = OPTION_LAST_WINS, .set = set_by, .choices = BY_CHOICES },
	{ 0 }
};

const struct option_row report_by_rows[] = {
	{ 0, "by", "WHAT", "rows: function, line, thread, data, branch and more",
	    .flags = OPTION_LAST_WINS, .set = set_report_by,
	    .choices = REPORT_BY_CHOICES },
	{ 0 }
};

const struct option_row flat_option_rows[] = {
	{ 's', "sort", "self|total", "the cost to go by (self)",
	    .flags = OPTION_LAST_WINS, .set = set_sort, .choices = "self total" },
	{ 'n', "limit", "N", "at most N rows for each event; 0 for all",
	    REQUEST_FIELD(NUMBER, report.flat.limit), .most = INT32_MAX },
	{ 0, "min", "PERCENT", "leave out rows below this share",
	    .flags = OPTION_LAST_WINS, .set = set_least },
	{ 0 }
};
/* clang-format on */

int
flat_prepare(struct option_parser *parser)
{
	struct common_options *options = parser->values;
	struct report_request *report = &options->request.report;
	const struct option_rule rule = { 0, "--lines",
		!options_given(parser, "--by") || report->flat.by == BY_LINE ||
		    report->by_branch,
		"means --by line, and cannot be used with another --by" };

	if (options_check_rules(parser, &rule, 1) < 0)
		return -1;
	if (report->lines)
		report->flat.by = BY_LINE;
	report->lines = report->flat.by == BY_LINE;
	report->flat.json = options->json;
	return 0;
}

void
flat_limit_on_terminal(struct option_parser *parser)
{
	const struct common_options *options = parser->values;
	const char *output = options->request.output;

	if (!options->json && !options_given(parser, "--limit --min") &&
	    (output == NULL || strcmp(output, "-") == 0) &&
	    isatty(STDOUT_FILENO))
		options_of(parser)->limit = TERMINAL_ROWS;
}
