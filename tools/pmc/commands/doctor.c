#include "analysis/util/failure.h"
#include "common/catalog/catalog.h"
#include "common/request/check_files.h"
#include "common/tool/tool.h"
#include "common/verify/verify.h"
#include "pmc/options/common_rows.h"

static int
print(void *option_parser, FILE *out)
{
	const struct option_parser *parser = option_parser;
	const struct common_options *options = parser->values;

	if (catalog_doctor(out, options->json) < 0)
		return -1;
	return options_given(parser, "--verify") ?
	    verify_machine(out, options->json) :
	    0;
}

static int
run(struct option_parser *parser)
{
	const struct run_request *request = parser->values;

	if (parser->operands != NULL)
		return failure_set(FAILURE_USAGE,
		    "pmc doctor takes only options, not \"%s\"; to check the "
		    "counts too, use --verify",
		    parser->operands[0]);
	if (request_check_output(request) < 0)
		return -1;
	return tool_print(request->output, print, parser);
}

/* clang-format off */
static const struct option_row rows[] = {
	{ 0, "verify", .help = "also check that this machine counts rightly" },
	{ 0 }
};

static const struct option_section sections[] = {
	{ "Options:\n", .rows = rows },
	{ .rows = json_rows },
	{ .rows = output_rows },
};

const struct subcommand subcommand_doctor = {
	.name = "doctor",
	.summary = "show what works for you here, and how to get more",
	.usage = "[--verify] [options]",
	.examples = (const struct example[]) {
		{ "pmc doctor", "try each feature" },
		{ "pmc doctor --json -o machine.json", "for a bug report" },
		{ 0 } },
	.sections = sections,
	.nsections = nitems(sections),
	.run = run,
};
/* clang-format on */
