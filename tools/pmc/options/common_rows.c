#include "pmc/options/common_rows.h"

#include "common/request/values.h"

int
option_set_cpus(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct common_options *options = parser->values;

	return value_cpus(use->name, argument, &options->cpus);
}

/* clang-format off */
const struct option_row output_rows[] = {
	{ 'o', "output", "FILE", "write the results here; - is standard output",
	    REQUEST_FIELD(TEXT, output), .completion = COMPLETE_FILE },
	{ 0 }
};

const struct option_row json_rows[] = {
	{ 0, "json", NULL, "JSON lines, for programs", COMMON_FIELD(FLAG, json) },
	{ 0 }
};
/* clang-format on */
