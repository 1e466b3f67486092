#include "common/report/busiest.h"
#include "pmc/options/reading.h"

enum { DEFAULT_ROWS = 5 };

struct summary_options {
	struct common_options common;
	uint32_t rows;
	bool full;
};

static int
print(void *values, FILE *out)
{
	struct summary_options *options = values;
	struct report_request *request = &options->common.request.report;
	size_t limit = options->rows;

	if (limit == 0)
		limit = options->full || options->common.json ? SIZE_MAX :
								DEFAULT_ROWS;
	request->stream = out;
	return print_busiest(request, limit, options->common.json);
}

static int
run(struct option_parser *parser)
{
	return reading_print(parser, print);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 'k', "topk", "N", "the N busiest for each event (5)",
	    FIELD_OF(summary_options, NUMBER, rows), .least = 1, .most = INT32_MAX },
	{ 'f', "full", NULL, "every program",
	    FIELD_OF(summary_options, FLAG, full) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Output:\n", .rows = rows },
	{ .rows = json_rows },
	{ .rows = output_rows },
	READING_SECTIONS_NO_FRAMES,
};

const struct subcommand subcommand_summary = {
	.name = "summary",
	.summary = "list a recording's busiest programs",
	.usage = "[options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc summary", "five for each event" },
		{ "pmc summary -k 20 old.data new.data", "twenty, of both together" },
		{ "pmc summary --json", "all, for a program to read" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.hints = (const struct option_hint[]) {
		{ "-p --pid -c --comms", "use --process PID|NAME" },
		{ 0 } },
	.exclusive = (const char *const[]) { "-k -f", NULL },
	.values_size = sizeof(struct summary_options),
	.run = run,
};
/* clang-format on */
