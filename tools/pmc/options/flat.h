/* The options of the subcommands that list what is hottest. */
#ifndef PMC_OPTIONS_FLAT_H
#define PMC_OPTIONS_FLAT_H

#include "pmc/options/common_rows.h"

/* --by; and the same with the rows of data and branches too. */
extern const struct option_row flat_by_rows[], report_by_rows[];
/* --sort, --limit and --min, into request.report.flat. */
extern const struct option_row flat_option_rows[];

/* clang-format off */
/* For a table of hints: perf's options that shape such a table. */
#define FLAT_HINTS \
	{ "--stdio --tui", "leave it out; in a pipe or file, the output is plain text" }, \
	{ "--children", "use --sort total" }, \
	{ "--no-children", "leave it out; rows go by self already" }, \
	{ "--percent-limit", "use --min PERCENT" }, \
	{ "--dsos", "use --by object, or pick rows of --json by their object" }, \
	{ "--show-nr-samples", "--json has each row's samples" }
/* clang-format on */

/* Completes request.report.flat, and asks for the source lines that it needs.
 */
int flat_prepare(struct option_parser *parser);
/* Unless --limit was given, text on a terminal gets only a screenful of rows.
 */
void flat_limit_on_terminal(struct option_parser *parser);

#endif
