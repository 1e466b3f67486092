/* Which rows of a flat profile differ from its baseline by more than noise. */
#ifndef ANALYSIS_VIEW_FLAT_DIFF_H
#define ANALYSIS_VIEW_FLAT_DIFF_H

#include "analysis/view/flat_profile.h"

struct row_change {
	uint32_t row;
	struct tally_change change;
};

struct flat_diff {
	/* Real changes, those with the whole, noise; in each, greatest first.
	 */
	struct row_change *rows;
	size_t count;
	struct tally_change whole; /* TALLY_GREW, TALLY_SHRANK or TALLY_NOISE */
	bool by_shares;            /* as asked, or because the units differ */
	bool same_unit;
};

/* The caller frees diff->rows. */
int flat_diff_find(struct flat_diff *diff, const struct flat_profile *flat,
    const struct flat_options *options);

#endif
