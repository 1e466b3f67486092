/*
 * Counting a watchpoint, probe or tracepoint slows the target. If that differs
 * between time slices, then so does the work done in each, and
 * scaling by time is wrong by more than any variance between them would
 * show.
 */
#ifndef PMCI_COUNTER_BIAS_H
#define PMCI_COUNTER_BIAS_H

#include "pmc/counter/plan.h"

/* Measures what hits cost. Call it before any of the plan's events is open. */
void pmci_bias_prepare(const struct pmci_plan *plan);
/* Whether the library's multiplexing has changed the target's speed by much. */
bool pmci_multiplex_is_biased(const struct pmci_plan *plan);

#endif
