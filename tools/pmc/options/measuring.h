/* The options of the subcommands that count or sample what is running. */
#ifndef PMC_OPTIONS_MEASURING_H
#define PMC_OPTIONS_MEASURING_H

#include "pmc/options/common_rows.h"

extern const struct option_row event_rows[]; /* -e */
/* -p, -a, -C, --cgroup, --no-inherit and --duration. */
extern const struct option_row target_rows[];
/* The rate of sampling, and its stacks. */
extern const struct option_row sampling_rows[];

/*
 * Makes the operands the command, adds the events of -e or the default ones,
 * and checks the options and the request's files, so add any outputs first.
 * The request is then fit for tool_run_live().
 */
int measuring_prepare(struct option_parser *parser, enum event_use use);

#endif
