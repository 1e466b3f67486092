#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

#include "analysis/util/failure.h"
#include "common/options/completion.h"
#include "common/options/suggestion.h"
#include "common/output/exit_status.h"
#include "common/output/message.h"
#include "common/tool/tool.h"
#include "pmc/help.h"
#include "pmc/remedy_spellings.h"
#include "pmc/subcommands.h"
#include "pmc/unknown_subcommand.h"

enum { SECTIONS_MAX = 32 };

/* A subcommand, with its options laid out for the parser. */
struct invocation {
	const struct subcommand *subcommand;
	char command[32];
	struct option_section sections[SECTIONS_MAX];
	struct option_table table;
	struct option_parser parser;
};

static const struct option_row help_rows[] = {
	{ 'h', "help", NULL, "show this help", .flags = OPTION_STOPS }, { 0 }
};

static void
lay_out_options(struct invocation *call, void *values)
{
	static const char *const none[] = { NULL };
	const struct subcommand *sub = call->subcommand;

	assert(sub->nsections < SECTIONS_MAX);
	memcpy(call->sections, sub->sections,
	    sub->nsections * sizeof(*sub->sections));
	call->sections[sub->nsections].rows = help_rows;
	(void)snprintf(
	    call->command, sizeof(call->command), "pmc %s", sub->name);
	call->table = (struct option_table) { .command = call->command,
		.usage = "",
		.sections = call->sections,
		.nsections = sub->nsections + 1,
		.exclusive = sub->exclusive != NULL ? sub->exclusive : none,
		.hints = sub->hints,
		.permutes = !sub->runs_command };
	options_init(&call->parser, &call->table, values);
}

static int
print_help(void *invocation, FILE *out)
{
	const struct invocation *call = invocation;

	if (call != NULL)
		help_print_subcommand(out, call->subcommand, &call->parser);
	else
		help_print_overview(out);
	return 0;
}

static int
print_version(void *arg, FILE *out)
{
	(void)arg;
	(void)fprintf(out, "pmc (libpmc) %s\n", LIBPMC_RELEASE);
	return 0;
}

static int
parse_and_run(struct invocation *call, int argc, char **argv)
{
	struct option_parser *parser = &call->parser;
	struct run_request *request = parser->values;
	const char *shell = getenv(COMPLETION_VARIABLE);

	if (argc == 1 && shell != NULL)
		return options_print_completions(stdout, parser, shell);
	if (options_parse(parser, argc, argv) < 0)
		return -1;
	if (options_given(parser, "--help"))
		return tool_print(NULL, print_help, call);
	for (const char *const *set = call->table.exclusive; *set != NULL;
	     set++)
		if (options_check_exclusive(parser, *set) < 0)
			return -1;
	if (request->verbosity == 0)
		warning_set_handler(NULL);
	request->report.verbosity = request->verbosity;
	options_warn_of_replaced(parser);
	return call->subcommand->run(parser);
}

static int
exit_status(int status)
{
	if (status >= 0)
		return status;
	message_error(failure_text());
	return exit_status_of_failure();
}

/* argv[0] is the subcommand's name. Returns the status to exit with. */
static int
run_subcommand(const struct subcommand *sub, int argc, char **argv)
{
	struct common_options *options = calloc(
	    1, sub->values_size != 0 ? sub->values_size : sizeof(*options));
	struct invocation call = { .subcommand = sub };
	int status;

	if (options == NULL)
		return exit_status(failure_no_memory());
	options->request = RUN_REQUEST_INIT;
	lay_out_options(&call, options);
	status = exit_status(parse_and_run(&call, argc, argv));
	if (call.parser.wants_usage)
		help_print_usage(stderr, sub);
	if (sub->release != NULL)
		sub->release(options);
	request_free(&options->request);
	free(options->events.items);
	free(options);
	return status;
}

/* For the shells: a line for each subcommand, with its summary. */
static int
print_subcommands(void *arg, FILE *out)
{
	(void)arg;
	for (size_t i = 0; subcommands[i] != NULL; i++)
		(void)fprintf(out, "%s:%s:%s\n", subcommands[i]->name,
		    subcommands[i]->runs_command ? "command" : "file",
		    subcommands[i]->summary);
	return 0;
}

int
main(int argc, char **argv)
{
	static char help_option[] = "--help";
	const struct subcommand *sub;

	tool_start(&pmc_spellings);
	if (argc < 2 && getenv(COMPLETION_VARIABLE) != NULL)
		return exit_status(tool_print(NULL, print_subcommands, NULL));
	if (argc < 2) {
		help_print_overview(stderr);
		return EX_USAGE;
	}
	if (words_include("version --version -V", argv[1]))
		return exit_status(tool_print(NULL, print_version, NULL));
	if (words_include("help --help -h", argv[1])) {
		if (argc == 2 || argv[2][0] == '-')
			return exit_status(tool_print(NULL, print_help, NULL));
		argv[1] = argv[2];
		argv[2] = help_option;
	}
	if ((sub = subcommand_named(argv[1])) == NULL)
		return exit_status(refuse_subcommand(argv[1]));
	return run_subcommand(sub, argc - 1, argv + 1);
}
