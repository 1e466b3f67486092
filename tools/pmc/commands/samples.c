#include "common/report/list_samples.h"
#include "pmc/options/reading.h"

struct samples_options {
	struct common_options common;
	bool leaf_only;
};

static int
print(void *values, FILE *out)
{
	struct samples_options *options = values;
	struct report_request *request = &options->common.request.report;

	request->stream = out;
	return list_samples(request,
	    (struct each_sample_style) { .json = options->common.json,
		.leaf_only = options->leaf_only });
}

static int
run(struct option_parser *parser)
{
	return reading_print(parser, print);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 'G', "hide-call-graph", NULL, "one line a sample, with its innermost frame",
	    FIELD_OF(samples_options, FLAG, leaf_only) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Output:\n", .rows = rows },
	{ .rows = json_rows },
	{ .rows = output_rows },
	READING_SECTIONS,
};

const struct subcommand subcommand_samples = {
	.name = "samples",
	.summary = "print each sample, with its stack and a tracepoint's fields",
	.usage = "[options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc samples", "laid out as by perf script" },
		{ "pmc samples -G --time 0:0.1", "a line each, of the first 100 ms" },
		{ "pmc samples --json --process app new.data", "for a program to read" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.hints = (const struct option_hint[]) {
		READING_HINTS,
		{ "-F --fields", "use --json, and choose among its members" },
		{ "--ns", "use --json, whose times are in nanoseconds" },
		{ "--no-inline", "leave it out: inlined frames come only with --inline" },
		{ "--header --header-only", "use pmc info" },
		{ 0 } },
	.values_size = sizeof(struct samples_options),
	.run = run,
};
/* clang-format on */
