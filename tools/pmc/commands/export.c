#include <string.h>

#include "analysis/util/failure.h"
#include "common/options/suggestion.h"
#include "common/tool/tool.h"
#include "pmc/options/reading.h"

/* Listings of the records themselves, which need no profile. */
#define LISTINGS "records packets"

struct export_options {
	struct common_options common;
	const char *format, *path;
};

static void
print_formats(FILE *out)
{
	(void)fputs("\nFormats:\n", out);
	for (size_t i = 0; report_formats[i] != NULL; i++) {
		const struct report_format *format = report_formats[i];

		(void)fprintf(out, "  %-12s%s\n", format->name,
		    format == report_format_named("gmon") ?
			"files for gprof, in the folder that -o names" :
			format->help);
	}
	(void)fputs("  records     a line for each record\n"
		    "  packets     the packets of a hardware trace\n",
	    out);
}

static int
refuse_format(const char *name)
{
	struct suggestion suggestion = { .typed = name, .prefix = "" };

	for (size_t i = 0; report_formats[i] != NULL; i++)
		suggestion_consider(&suggestion, report_formats[i]->name);
	if (suggestion.text[0] != '\0')
		return failure_set(FAILURE_USAGE,
		    "unknown format \"%s\"; did you mean %s?", name,
		    suggestion.text);
	return failure_set(FAILURE_USAGE,
	    "unknown format \"%s\"; pmc export --help lists them", name);
}

/* NULL unless the name is that of just one format's files. */
static const char *
format_of_file(const char *path)
{
	const char *found = NULL;

	for (size_t i = 0; path != NULL && report_formats[i] != NULL; i++) {
		if (!report_format_has_extension(report_formats[i], path))
			continue;
		if (found != NULL)
			return NULL;
		found = report_formats[i]->name;
	}
	return found;
}

static int
add_output(struct export_options *options)
{
	struct run_request *request = &options->common.request;
	const char *name = options->format != NULL ?
	    options->format :
	    format_of_file(options->path);
	const char *path = options->path != NULL ? options->path : "-";
	const struct report_format *format;

	if (name == NULL)
		return failure_set(FAILURE_USAGE,
		    "name a format, as in --format folded; pmc export --help "
		    "lists them");
	if (words_include(LISTINGS, name)) {
		request->report.packets = strcmp(name, "packets") == 0;
		request->output = options->path;
		return 0;
	}
	if ((format = report_format_named(name)) == NULL)
		return refuse_format(name);
	if (format == report_format_named("gmon")) {
		request->report.gmon = true;
		request->report.gmon_dir = options->path;
		path = "-";
	}
	return report_request_add_output(&request->report, format, path, "-o");
}

static int
check_settings(const struct option_parser *parser)
{
	static const char why[] = "with this format";
	const struct run_request *request = parser->values;
	const struct report_request *report = &request->report;
	const struct option_rule baseline = {
		0, "--baseline",
		report_request_uses(report, FORMAT_USES_BASELINE),
		"is not for this format; use it with pmc view, or use pmc diff"
	};
	const struct option_rule rules[] = {
		{ 0, "--addresses --offsets",
		    report_request_uses(report, FORMAT_USES_LEAF), why },
		{ 0, "--lines", report_request_uses(report, FORMAT_USES_LINES),
		    why },
		{ 0, "--inline",
		    report_request_uses(report, FORMAT_USES_INLINES), why },
		{ 0, "--depth", report_request_uses(report, FORMAT_USES_DEPTH),
		    why },
		{ 0, "--wide", report->gmon, why },
		{ 0, "--no-args",
		    report_request_uses(report, FORMAT_USES_ARGUMENTS), why },
		{ 0, "--binary",
		    report_request_uses(report, FORMAT_USES_BINARY), why },
	};

	if (options_check_rules(parser, &baseline, 1) < 0)
		return -1;
	options_warn_of_rules(parser, rules, nitems(rules));
	for (size_t i = 0; report->noutputs == 0 && i < parser->count; i++) {
		const struct option_use *use = &parser->uses[i];

		if (use->position != 0 &&
		    (use->section->rows == selection_rows ||
			use->section->rows == symbol_rows))
			warning("%s has no effect %s", use->name, why);
	}
	return 0;
}

static int
run(struct option_parser *parser)
{
	if (add_output(parser->values) < 0 || check_settings(parser) < 0 ||
	    reading_prepare(parser) < 0)
		return -1;
	return tool_read_logs(parser->values);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 'f', "format", "FORMAT", "what to write, unless the file's name tells",
	    FIELD_OF(export_options, TEXT, format),
	    .completion = COMPLETE_FORMAT, .choices = LISTINGS },
	{ 'o', "output", "FILE", "write here, not to standard output",
	    FIELD_OF(export_options, TEXT, path), .completion = COMPLETE_FILE },
	BASELINE_ROW,
	{ 0, "depth", "N", "frames in callgraph and gmon (16)",
	    REQUEST_FIELD(NUMBER, report.depth), .least = 1, .most = DEPTH_MAX },
	{ 0, "addresses", NULL, "keep the sampled addresses apart",
	    REQUEST_FIELD(FLAG, report.addresses) },
	{ 0, "offsets", NULL, "the same, as symbol+offset",
	    REQUEST_FIELD(FLAG, report.offsets) },
	{ 0, "wide", NULL, "use wide gmon buckets",
	    REQUEST_FIELD(FLAG, report.gmon_wide) },
	{ 0, "no-args", NULL, NO_ARGS_HELP,
	    REQUEST_FIELD(FLAG, report.no_args) },
	{ 0, "binary", "FILE", "the program or library for autofdo and bolt",
	    REQUEST_FIELD(TEXT, report.optimized), .completion = COMPLETE_FILE },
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
		{ "pmc export -f firefox -o run.json.gz", "for the Firefox Profiler" },
		{ "pmc export -f callgrind -o callgrind.out", "for KCachegrind" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.hints = (const struct option_hint[]) {
		READING_HINTS,
		{ "--json", "use pmc samples --json, or pmc report --json" },
		{ 0 } },
	.print_more_help = print_formats,
	.values_size = sizeof(struct export_options),
	.run = run,
};
/* clang-format on */
