/* What the core PMU can count at once. Other events in a list are ignored. */
#ifndef PMCI_COUNTER_CAPACITY_H
#define PMCI_COUNTER_CAPACITY_H

#include "pmc/counter/plan.h"

/* How many general counters they need, once the fixed ones are used. */
uint32_t pmci_fit_counters(struct pmci_entry *const *entries, size_t n);
/* Whether they can all be on an otherwise free PMU. */
bool pmci_fit(struct pmci_entry *const *entries, size_t n);

#endif
