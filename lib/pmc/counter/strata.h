/*
 * A multiplexed count, cut into strata: stretches of time in each of which the
 * event had a time slice. They give a better estimate than the totals do, and
 * its bounds. docs/estimates.md explains the method.
 */
#ifndef PMCI_COUNTER_STRATA_H
#define PMCI_COUNTER_STRATA_H

#include <math.h>

#include "pmc/counter/estimate.h"

/* Starts zeroed. */
struct pmci_strata {
	struct pmci_raw_count seen;   /* the totals at the last call */
	struct pmci_raw_count closed; /* and at the end of the last stratum */
	struct pmci_raw_count last;   /* that stratum alone */
	double rate;                  /* in it */
	double step; /* the change to that rate, as a count over the stratum */

	uint64_t count;
	/* Events outside the time slices, to the middle of the last stratum. */
	double unseen, variance;
	double squares, fourth_powers; /* of the steps */
	double gap_ns; /* enabled time that fell between two time slices */
};

/* An estimate's standard error, in independent parts. */
struct pmci_standard_error {
	double strata; /* from changes of rate */
	double uneven; /* from time slices that ran late; it has a sign */
	double gaps;   /* from the time between time slices */
};

static inline double
pmci_standard_error_total(const struct pmci_standard_error *error)
{
	return sqrt(error->strata * error->strata +
	    error->uneven * error->uneven + error->gaps * error->gaps);
}

/*
 * Takes the latest totals, and the share of the time since the last call that
 * fell between time slices. Returns whether that ended a stratum, as it does if
 * the event has both run and waited.
 */
bool pmci_strata_add_counts(struct pmci_strata *strata,
    const struct pmci_raw_count *now, double gap_share);
/* Forgets all but the latest rate, and goes on from these totals. */
void pmci_strata_restart(
    struct pmci_strata *strata, const struct pmci_raw_count *now);

/*
 * Improves the value of a scaled reading of the time since the start, and gives
 * it bounds, if the strata are enough for that. If not, the error is zero.
 */
struct pmci_standard_error pmci_strata_estimate(
    const struct pmci_strata *strata, const struct pmci_raw_count *now,
    struct pmc_reading *reading);

#endif
