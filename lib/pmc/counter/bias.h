/*
 * Counting a watchpoint, probe or tracepoint slows the target. If that differs
 * from time slice to time slice, then so does the work done in each, and
 * scaling by time is wrong by more than any spread between time slices would
 * show.
 */
#ifndef PMCI_COUNTER_BIAS_H
#define PMCI_COUNTER_BIAS_H

#include "pmc/counter/plan.h"

/* Whether the library's time slices have changed the target's speed by much. */
bool pmci_multiplex_is_biased(const struct pmci_plan *plan);

#endif
