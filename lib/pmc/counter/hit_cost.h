/* How long counting one event holds a thread up, measured on this machine. */
#ifndef PMCI_COUNTER_HIT_COST_H
#define PMCI_COUNTER_HIT_COST_H

#include "pmc/event/event.h"

/* In ns. Starts zeroed, and each is measured when it is first needed. */
struct pmci_hit_costs {
	double system_call, debug_exception;
};

/*
 * In ns; 0 for an event that costs next to nothing. May borrow one of the
 * calling thread's debug registers for a moment.
 */
double pmci_hit_cost(
    struct pmci_hit_costs *costs, const struct pmci_event *event);

#endif
