/*
 * Members of a group are seen in the same time slices, so where their rates
 * move together, so do the errors of their estimates.
 */
#ifndef PMCI_COUNTER_CORRELATION_H
#define PMCI_COUNTER_CORRELATION_H

#include "pmc/counter/plan.h"

/* Takes in the stratum that a counter's whole group has just ended. */
void pmci_correlation_add(const struct pmci_plan *plan,
    const struct pmci_counter *counter, enum pmci_extent extent);
/* Keeps what a reading rested on. `error' is NULL if it has no bounds. */
void pmci_correlation_note_read(struct pmci_counter *counter,
    enum pmci_extent extent, const struct pmci_standard_error *error);
/* Goes with pmci_strata_restart(). */
void pmci_correlation_restart(
    const struct pmci_counter *counter, enum pmci_extent extent);
/* Of the errors of two counters' last readings, or NaN if it is unknown. */
double pmci_correlation(const struct pmci_counter *a,
    const struct pmci_counter *b, enum pmci_extent extent);

#endif
