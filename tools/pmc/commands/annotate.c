#include <stdlib.h>

#include "analysis/util/failure.h"
#include "common/annotate/annotate_output.h"
#include "common/request/values.h"
#include "common/tool/tool.h"
#include "pmc/options/reading.h"

enum { CONTEXT_MAX = 1000 };

struct annotate_options {
	struct common_options common;
	struct annotate_request annotate;
	struct word_list source_maps;
};

static int
set_least(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct annotate_options *options = parser->values;

	return value_share(use->name, argument, &options->annotate.code.least);
}

static int
run(struct option_parser *parser)
{
	struct annotate_options *options = parser->values;
	struct run_request *request = &options->common.request;
	struct annotate_request *annotate = &options->annotate;
	struct code_options *code = &annotate->code;
	const struct option_rule rules[] = {
		{ 0, "--min --context", !code->all,
		    "cannot be used with --all" },
		{ 0, "--source-map", !options_given(parser, "--no-source"),
		    "cannot be used with --no-source" },
	};

	if (options_check_rules(parser, rules, nitems(rules)) < 0 ||
	    reading_find_source(request, &options->source_maps, code) < 0)
		return -1;
	if (parser->operands != NULL && parser->operands[0] != NULL)
		annotate->function = *parser->operands++;
	if (annotate->function != NULL && annotate->function[0] == '\0')
		return failure_set(FAILURE_USAGE,
		    "the function's name is empty; give none for the hottest");
	annotate->json = options->common.json;
	annotate->quiet = request->verbosity == 0;
	code->source = !options_given(parser, "--no-source");
	code->instructions = !options_given(parser, "--no-instructions");
	if (!options_given(parser, "--context"))
		code->context = annotate->json ? 0 : CODE_OPTIONS_USUAL.context;
	if (!options_given(parser, "--min"))
		code->least = annotate->json ? 0 : CODE_OPTIONS_USUAL.least;
	request->report.show = annotate_show;
	request->report.show_arg = annotate;
	request->report.shows_leaves = true;
	return reading_prepare(parser) < 0 ? -1 : tool_read_logs(request);
}

static void
release(void *values)
{
	free(((struct annotate_options *)values)->source_maps.items);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 'n', "limit", "N", "the N hottest functions, or of those named",
	    FIELD_OF(annotate_options, NUMBER, annotate.limit),
	    .least = 1, .most = INT32_MAX },
	{ 0, "all", NULL, "the whole function, not just its hot parts",
	    FIELD_OF(annotate_options, FLAG, annotate.code.all) },
	{ 0, "min", "PERCENT", "the share that makes a row hot (1)",
	    .flags = OPTION_LAST_WINS, .set = set_least },
	{ 0, "context", "N", "rows before and after a hot one (3)",
	    FIELD_OF(annotate_options, NUMBER, annotate.code.context),
	    .most = CONTEXT_MAX },
	{ 0, "no-source", NULL, "only instructions; read no source file",
	    .type = OPTION_NO_FIELD },
	{ 0, "no-instructions", NULL, "only source lines",
	    .type = OPTION_NO_FIELD },
	SOURCE_MAP_ROW(annotate_options),
	{ 0 }
};

static const struct option_section sections[] = {
	{ "What to show:\n", .rows = rows },
	{ "Output:\n", .rows = output_rows },
	{ .rows = json_rows },
	READING_SECTIONS_NO_FRAMES,
};

const struct subcommand subcommand_annotate = {
	.name = "annotate",
	.summary = "show a function's hot lines and instructions",
	.usage = "[options] [FUNCTION [FILE]...]",
	.examples = (const struct example[]) {
		{ "pmc annotate", "the hottest function of pmc.data" },
		{ "pmc annotate -n 3 --no-instructions", "the lines of the top three" },
		{ "pmc annotate --all --source-map /build=.", "built elsewhere" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.exclusive = (const char *const[]) { "--no-source --no-instructions", NULL },
	.hints = (const struct option_hint[]) {
		READING_HINTS,
		{ "-s --symbol", "name the function with no option" },
		{ "--stdio --stdio2", "the output is always text, so leave it out" },
		{ "--prefix --prefix-strip", "use --source-map OLD=NEW" },
		{ "--percent-limit", "use --min PERCENT" },
		{ "--inline --lines -l --print-line --source",
		    "lines and inlined code are always shown" },
		{ 0 } },
	.values_size = sizeof(struct annotate_options),
	.run = run,
	.release = release,
};
/* clang-format on */
