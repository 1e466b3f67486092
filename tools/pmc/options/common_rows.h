/* Options that subcommands of every kind take. */
#ifndef PMC_OPTIONS_COMMON_ROWS_H
#define PMC_OPTIONS_COMMON_ROWS_H

#include "pmc/subcommand.h"

#define COMMON_FIELD(kind, member) FIELD_OF(common_options, kind, member)

/* The recording that is written and read if none is named. */
#define DEFAULT_RECORDING "pmc.data"

#define NO_ARGS_HELP "leave out arguments, which may hold secrets"

extern const struct option_row output_rows[]; /* -o, into request.output */
extern const struct option_row json_rows[];   /* --json, into `json' */

/* The setter of -C, into `cpus'. */
int option_set_cpus(
    struct option_parser *parser, const struct option_use *use, char *argument);

#endif
