/* The results of --repeat and --compare, for people or for programs. */
#ifndef TOOLS_REPEAT_PRINT_H
#define TOOLS_REPEAT_PRINT_H

#include "common/repeat/commands.h"
#include "common/repeat/results.h"

/* One event of one command; under --compare, beside the first command's. */
struct result_row {
	const struct event_results *measured;
	const char *command,
	    *baseline; /* the baseline is NULL under --repeat */
	const struct command_runs *before, *after; /* the same under --repeat */
	size_t runs;
	bool interleaved;
	bool has_figures; /* incomplete ones too */
	enum count_status status;
	const char *reason; /* if not NULL, there is no interval or verdict */
	struct spread spread, baseline_spread;
	struct change change;
	double limit; /* of --threshold, or NaN */
	bool regression;
};

int results_print(FILE *out, const struct run_request *request,
    const struct command_list *commands, const struct results *results);

#endif
