/* One series' branches, each summed over all processes that ran it. */
#ifndef ANALYSIS_VIEW_BRANCH_ROWS_H
#define ANALYSIS_VIEW_BRANCH_ROWS_H

#include "analysis/view/report.h"
#include "analysis/view/sampling_error.h"

struct branch_rows {
	struct profile_branch *rows; /* each with one process's locations */
	size_t count;
	uint64_t samples, records, squares; /* as in struct profile_event */
	uint64_t mispredicted, predicted, timed;
};

/* The most taken come first. Needs free() of `rows' either way. */
int branch_rows_build(
    struct branch_rows *rows, const struct report *report, uint32_t series);
void branch_rows_sort_by_mispredictions(struct branch_rows *rows);
/* Its share of all records. The interval allows for a sample having many. */
struct share branch_share(
    const struct branch_rows *rows, const struct profile_branch *row);

#endif
