/* One series' samples by variable, mapping or page, and who made them. */
#ifndef ANALYSIS_VIEW_DATA_ROWS_H
#define ANALYSIS_VIEW_DATA_ROWS_H

#include "analysis/profile/data_profile.h"
#include "analysis/view/report.h"
#include "analysis/view/sampling_error.h"

struct data_row {
	const struct data_item *item;
	struct tally tally;
	uint64_t pages, timed, latency; /* as in struct data_access */
	uint32_t levels; /* an index of the rows' `levels', or PROFILE_NONE */
	/*
	 * The function with the greatest amount, and that amount. A sample is
	 * its innermost function's outside the kernel and the C and C++
	 * runtimes.
	 */
	uint32_t function;
	uint64_t function_amount;
};

struct data_rows {
	struct data_row *rows; /* hottest first */
	struct data_levels *levels;
	size_t count, nlevels, level_capacity;
	struct tally whole;     /* with the samples that have no address */
	struct tally addressed; /* without them */
};

/* The profile must have `data'. Needs data_rows_free() either way. */
int data_rows_build(
    struct data_rows *rows, const struct report *report, uint32_t series);
void data_rows_free(struct data_rows *rows);

#endif
