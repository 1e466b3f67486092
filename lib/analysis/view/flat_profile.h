/* The self and total of each function, or of whatever else a row stands for. */
#ifndef ANALYSIS_VIEW_FLAT_PROFILE_H
#define ANALYSIS_VIEW_FLAT_PROFILE_H

#include "analysis/view/flat_rows.h"
#include "analysis/view/sampling_error.h"

/* A total counts each sample once, however often its stack has the row. */
struct flat_cost {
	struct tally self, total;
};

/* What one run's series comes to. Amounts are as series_weight() gives them. */
struct flat_run {
	const char *event;
	const char *unit; /* from series_weight_unit() */
	bool sampled;     /* from series_has_sampling_error() */
	enum noise_model model;
	struct tally whole;
	struct tally unmapped;   /* the part that is in no known code */
	struct flat_cost *costs; /* by row */
	size_t count, capacity;
};

/* It outlives the reports. A zeroed struct is empty. */
struct flat_profile {
	enum flat_by by;
	struct flat_rows rows;
	struct flat_run run, baseline; /* the second in a comparison */
};

/* Set `by' first. Each of the two runs may be added once. */
int flat_profile_add(
    struct flat_profile *flat, const struct flat_source *source);
void flat_profile_free(struct flat_profile *flat);

/* By name and then by the rest of the key, for rows that tie. */
int flat_key_compare(const struct flat_key *a, const struct flat_key *b);
/* The rows, hottest first, for the caller to free. NULL if out of memory. */
uint32_t *flat_profile_order(const struct flat_profile *flat, bool by_total);

static inline const struct tally *
flat_tally(const struct flat_run *run, uint32_t row, bool total)
{
	static const struct tally none = { 0 };

	if (row >= run->count)
		return &none;
	return total ? &run->costs[row].total : &run->costs[row].self;
}

static inline struct share
flat_share(const struct flat_run *run, const struct tally *tally)
{
	return share_estimate(tally, &run->whole, run->sampled);
}

#endif
