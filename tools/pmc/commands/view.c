#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/endpoint.h"
#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "common/output/message.h"
#include "common/request/check_files.h"
#include "common/tool/tool.h"
#include "pmc/browser.h"
#include "pmc/options/reading.h"

struct view_options {
	struct common_options common;
	const char *path;
	struct word_list source_maps;
	char default_path[NAME_MAX + 1];
};

/* After the first recording, in the current directory. */
static const char *
name_page(struct view_options *options)
{
	const char *input = options->common.request.logs.items[0];

	if (strcmp(input, "-") == 0 || endpoint_is_network(input))
		input = DEFAULT_RECORDING;
	(void)snprintf(options->default_path, sizeof(options->default_path),
	    "%.240s.html", basename(input));
	return options->default_path;
}

static int
print_path(void *path, FILE *out)
{
	text_put(out, path, NULL);
	(void)fputc('\n', out);
	return 0;
}

static int
show_page(const struct run_request *request, const char *name)
{
	char path[PATH_MAX];
	int opened;

	if (realpath(name, path) == NULL)
		return failure_set(FAILURE_SYSTEM, "cannot find \"%s\": %s",
		    name, strerror(errno));
	if (tool_print(NULL, print_path, path) < 0)
		return -1;
	opened = browser_open(path);
	if (opened < 0)
		warning("%s", failure_text());
	else if (opened == 0 && request->verbosity > 0)
		message_note("there is no browser here; the page is that one "
			     "file, and opens anywhere");
	return 0;
}

static int
choose_code(struct option_parser *parser, const char *path)
{
	const struct report_format *format = report_format_named("flamegraph");
	struct view_options *options = parser->values;
	struct run_request *request = &options->common.request;
	struct code_options *code = &request->report.code;
	const struct option_rule rules[] = {
		{ 0, "--source --source-map --no-code",
		    report_format_writer(format, path) == format->write,
		    "is for a page; a picture has no code" },
		{ 0, "--source-map", options_given(parser, "--source") != 0,
		    "needs --source, without which no source is read" },
	};

	if (!options_given(parser, "--no-code"))
		*code = CODE_OPTIONS_USUAL;
	code->source = options_given(parser, "--source") != 0;
	return options_check_rules(parser, rules, nitems(rules)) < 0 ?
	    -1 :
	    reading_find_source(request, &options->source_maps, code);
}

static void
release(void *values)
{
	free(((struct view_options *)values)->source_maps.items);
}

static int
run(struct option_parser *parser)
{
	struct view_options *options = parser->values;
	struct run_request *request = &options->common.request;
	const char *path;

	if (reading_find_inputs(parser) < 0)
		return -1;
	path = options->path != NULL ? options->path : name_page(options);
	if (choose_code(parser, path) < 0 ||
	    report_request_add_output(&request->report,
		report_format_named("flamegraph"), path, "-o") < 0 ||
	    request_check_files(request) < 0 || tool_read_logs(request) < 0)
		return -1;
	return options->path == NULL ? show_page(request, path) : 0;
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 'o', "output", "FILE", "only write the page; or a picture, to FILE.svg",
	    FIELD_OF(view_options, TEXT, path), .completion = COMPLETE_FILE },
	BASELINE_ROW,
	{ 0, "source", NULL, "put the hot lines' source text in the page",
	    .type = OPTION_NO_FIELD },
	SOURCE_MAP_ROW(view_options),
	{ 0, "no-code", NULL, "put no lines or instructions in the page",
	    .type = OPTION_NO_FIELD },
	{ 0, "no-args", NULL, NO_ARGS_HELP, REQUEST_FIELD(FLAG, report.no_args) },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Output:\n", .rows = rows },
	READING_SECTIONS,
};

const struct subcommand subcommand_view = {
	.name = "view",
	.summary = "explore a recording in a browser",
	.usage = "[options] [FILE]...",
	.examples = (const struct example[]) {
		{ "pmc view", "the last recording" },
		{ "pmc view -o profile.html", "one file, to send to others" },
		{ "pmc view --source -o code.html", "with the source of hot lines" },
		{ "pmc view -o flame.svg", "a picture" },
		{ "pmc view new.data --baseline old.data", "what changed" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = (const char *const[]) { "--source --no-code", NULL },
	.hints = (const struct option_hint[]) { READING_HINTS, { 0 } },
	.values_size = sizeof(struct view_options),
	.run = run,
	.release = release,
};
/* clang-format on */
