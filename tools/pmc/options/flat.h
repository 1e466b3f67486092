/* The options of the subcommands that list what is hottest. */
#ifndef PMC_OPTIONS_FLAT_H
#define PMC_OPTIONS_FLAT_H

#include "pmc/options/common_rows.h"

/* --by, --sort, --limit and --min, into request.report.flat. */
extern const struct option_row flat_option_rows[];

/* Completes request.report.flat, and asks for the source lines that it needs.
 */
int flat_prepare(struct option_parser *parser);
/* Unless --limit was given, text on a terminal gets only a screenful of rows.
 */
void flat_limit_on_terminal(struct option_parser *parser);

#endif
