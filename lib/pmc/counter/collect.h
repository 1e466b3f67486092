/* Moving what the kernel has counted into a set's totals. */
#ifndef PMCI_COUNTER_COLLECT_H
#define PMCI_COUNTER_COLLECT_H

#include "pmc/counter/set.h"

/* What is read while the set is not running is thrown away. */
int pmci_collect(struct pmc_counters *set);
int pmci_collect_site(struct pmc_counters *set, struct pmci_site *site);
void pmci_collect_slot(
    const struct pmc_counters *set, struct pmci_site *site, size_t lane);
/* Reads an event that is in no group. False if the kernel has no figures. */
bool pmci_cell_read(struct pmci_cell *cell);

#endif
