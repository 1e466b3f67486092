#include "analysis/util/failure.h"
#include "common/tool/tool.h"
#include "pmc/options/reading.h"

struct export_options {
	struct common_options common;
	const char *format, *path;
};

static int
run(struct option_parser *parser)
{
	struct export_options *options = parser->values;
	struct run_request *request = &options->common.request;
	const struct report_format *format = options->format != NULL ?
	    report_format_named(options->format) :
	    NULL;

	if (format == NULL)
		return failure_set(FAILURE_USAGE,
		    "--format must name a format, such as folded or pprof");
	if (report_request_add_output(&request->report, format,
		options->path != NULL ? options->path : "-", "-o") < 0 ||
	    reading_prepare(parser) < 0)
		return -1;
	return tool_read_logs(request);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 'f', "format", "FORMAT", "what to write",
	    FIELD_OF(export_options, TEXT, format) },
	{ 'o', "output", "FILE", "write here, not to standard output",
	    FIELD_OF(export_options, TEXT, path), .completion = COMPLETE_FILE },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Output:\n", .rows = rows },
	READING_SECTIONS,
};

const struct subcommand subcommand_export = {
	.name = "export",
	.summary = "write a recording in another tool's format",
	.usage = "--format FORMAT [options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc export --format folded", "a line for each stack" },
		{ "pmc export --format pprof -o cpu.pb.gz", "for go tool pprof" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.values_size = sizeof(struct export_options),
	.run = run,
};
/* clang-format on */
