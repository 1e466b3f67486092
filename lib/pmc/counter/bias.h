/*
 * Counting a watchpoint, probe or tracepoint slows the target. If that differs
 * from turn to turn, then so does the work done in each, and scaling by time
 * is wrong by more than any spread between turns would show.
 */
#ifndef PMCI_COUNTER_BIAS_H
#define PMCI_COUNTER_BIAS_H

#include "pmc/counter/plan.h"

/* Whether the library's turns have changed the target's speed by much. */
bool pmci_turns_drag(const struct pmci_plan *plan);

#endif
