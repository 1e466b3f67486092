/* list, and FreeBSD's list-events. */
#include "analysis/util/failure.h"
#include "common/catalog/catalog.h"
#include "common/request/check_files.h"
#include "common/tool/tool.h"
#include "pmc/options/common_rows.h"

struct list_options {
	struct common_options common;
	const char *import;
	const char *text; /* the operand, or NULL */
	bool describe;
};

static int
print_list(void *list_options, FILE *out)
{
	const struct list_options *options = list_options;

	if (options->import != NULL)
		return catalog_import(out, options->import);
	return catalog_list_by_kind(out,
	    &(struct catalog_query) { options->text, options->common.json });
}

static int
print_names(void *list_options, FILE *out)
{
	const struct list_options *options = list_options;

	return catalog_names(out, options->text, options->describe);
}

static int
run_with(struct option_parser *parser, int (*print)(void *arg, FILE *out))
{
	struct list_options *options = parser->values;
	const struct run_request *request = &options->common.request;

	if (parser->operands != NULL) {
		options->text = parser->operands[0];
		if (parser->operands[options->import == NULL] != NULL)
			return failure_set(FAILURE_USAGE,
			    "\"%s\" is one argument too many; %s",
			    parser->operands[options->import == NULL],
			    options->import == NULL ?
				"give one text to look for" :
				"--import takes only a folder");
	}
	if (request_check_output(request) < 0)
		return -1;
	return tool_print(request->output, print, options);
}

static int
run_list(struct option_parser *parser)
{
	return run_with(parser, print_list);
}

static int
run_list_events(struct option_parser *parser)
{
	return run_with(parser, print_names);
}

/* clang-format off */
static const struct option_row import_rows[] = {
	{ 0, "import", "DIR", "learn the events and metrics of Linux's pmu-events",
	    FIELD_OF(list_options, TEXT, import),
	    .completion = COMPLETE_DIRECTORY },
	{ 0 }
};

static const struct option_section list_sections[] = {
	{ "A KIND is software, hardware, vendor, driver, tracer, tracepoint or metric.\n"
	    "\nOptions:\n", .rows = json_rows },
	{ .rows = output_rows },
	{ .rows = import_rows },
};

const struct subcommand subcommand_list = {
	.name = "list",
	.summary = "list the events and metrics of this machine",
	.usage = "[options] [TEXT|KIND]\n"
	    "--import DIR",
	.examples = (const struct example[]) {
		{ "pmc list", "all that can be counted here" },
		{ "pmc list fault", "those with this in their names" },
		{ "pmc list metric", "what -M takes" },
		{ "pmc list --json software", "one kind, for a script" },
		{ 0 } },
	.sections = list_sections,
	.nsections = nitems(list_sections),
	.exclusive = (const char *const[]) { "--import --json", NULL },
	.values_size = sizeof(struct list_options),
	.run = run_list,
};

static const struct option_row description_rows[] = {
	{ 'u', "desc", NULL, "describe each event",
	    FIELD_OF(list_options, FLAG, describe) },
	{ 'U', "long-desc", NULL, "the same", FIELD_OF(list_options, FLAG, describe) },
	{ 'f', "full", NULL, "the same", FIELD_OF(list_options, FLAG, describe) },
	{ 0 }
};

static const struct option_section list_events_sections[] = {
	{ "Options:\n", .rows = description_rows },
	{ .rows = output_rows },
};

const struct subcommand subcommand_list_events = {
	.name = "list-events",
	.summary = "list only the events' names, as on FreeBSD",
	.usage = "[options] [TEXT]",
	.examples = (const struct example[]) {
		{ "pmc list-events", "a name on each line" },
		{ "pmc list-events -u clock", "some, with descriptions" },
		{ 0 } },
	.sections = list_events_sections,
	.nsections = nitems(list_events_sections),
	.hints = (const struct option_hint[]) {
		{ "--json", "use pmc list --json" },
		{ 0 } },
	.values_size = sizeof(struct list_options),
	.run = run_list_events,
};
/* clang-format on */
