#include "common/report/describe_logs.h"
#include "pmc/options/reading.h"

static int
print(void *values, FILE *out)
{
	struct common_options *options = values;

	options->request.report.stream = out;
	return describe_logs(&options->request.report, options->json);
}

static int
run(struct option_parser *parser)
{
	return reading_print(parser, print);
}

/* clang-format off */
static const struct option_section sections[] = {
	{ "Output:\n", .rows = json_rows },
	{ .rows = output_rows },
	READING_SECTIONS_NO_FRAMES,
};

const struct subcommand subcommand_info = {
	.name = "info",
	.summary = "say what a recording holds, and where it is from",
	.usage = "[options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc info", "its host, events and objects" },
		{ "pmc info -v old.data", "with every object's whole build id" },
		{ "pmc info --json new.data", "for a program to read" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.hints = (const struct option_hint[]) {
		READING_HINTS,
		{ 0 } },
	.run = run,
};
/* clang-format on */
