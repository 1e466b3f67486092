/* The options of the subcommands that count or sample what is running. */
#ifndef PMC_OPTIONS_MEASURING_H
#define PMC_OPTIONS_MEASURING_H

#include "pmc/options/common_rows.h"

extern const struct option_row metric_rows[]; /* -M, for counting */
extern const struct option_row event_rows[];  /* -e, --filter */
/* -p, -a, -C, --cgroup, --no-inherit and --duration. */
extern const struct option_row target_rows[];
/* The rate of sampling, and its stacks. */
extern const struct option_row sampling_rows[];

/* The setter of -e, and of --trace. */
int option_add_events(
    struct option_parser *parser, const struct option_use *use, char *argument);

/* clang-format off */
/* For a table of hints: perf's options that choose what to measure. */
#define MEASURING_HINTS \
	{ "-t --tid", "give the thread's process to -p" }, \
	{ "-G", "use --cgroup PATH" }, \
	{ "-D", "use --delay, in seconds or as in 500ms" }, \
	{ "-i", "to leave out child processes, use --no-inherit" }, \
	{ "--timeout", "use --duration, in seconds or as in 500ms" }, \
	{ "--control", "use --paused; SIGUSR2 starts, and SIGUSR1 pauses" }, \
	{ "--all-user", "add :u to each event, as in -e page-faults:u" }, \
	{ "--all-kernel", "add :k to each event, as in -e page-faults:k" }
/* clang-format on */

/*
 * Makes the operands the command, adds the events of -e or the default ones,
 * and checks the options and the request's files, so add any outputs first.
 * The request is then fit for tool_run_live().
 */
int measuring_prepare(struct option_parser *parser, enum event_use use);

#endif
