/* What the core PMU can count at once. Other events in a list are ignored. */
#ifndef PMCI_COUNTER_CAPACITY_H
#define PMCI_COUNTER_CAPACITY_H

#include "pmc/counter/counter_state.h"

/* How many general counters they need, once the fixed ones are used. */
uint32_t pmci_capacity_needed(struct pmci_counter *const *counters, size_t n);
/* Whether they can all be on an otherwise free PMU. */
bool pmci_capacity_allows(struct pmci_counter *const *counters, size_t n);

#endif
