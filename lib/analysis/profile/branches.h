/* Sums the samples' branch records, and the straight runs between them. */
#ifndef ANALYSIS_PROFILE_BRANCHES_H
#define ANALYSIS_PROFILE_BRANCHES_H

#include "analysis/profile/locations.h"

/* How often a branch was in the latest sample that had it. */
struct branch_repeats {
	uint64_t sample;
	uint32_t count;
};

/* A zeroed struct is empty. */
struct branch_table {
	struct profile_branch *branches;
	struct branch_repeats *repeats; /* by branch */
	size_t nbranches, branch_capacity, repeats_capacity;
	struct profile_range *ranges;
	size_t nranges, range_capacity;
	struct table branch_index, range_index;
	uint64_t samples;
};

/* `totals' is the event with index `event'. False if out of memory. */
bool branch_table_add(struct branch_table *table,
    struct location_table *locations, struct machine *machine,
    const struct pmc_record *record, uint32_t event,
    struct profile_event *totals);
/* Leaves it empty. */
void branch_table_free(struct branch_table *table);

#endif
