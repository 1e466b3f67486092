/*
 * Context switches, for a user who may not count them but may have a record of
 * each. Inherited events need a ring for each CPU, which all instances share.
 */
#ifndef PMCI_COUNTER_SWITCH_COUNT_H
#define PMCI_COUNTER_SWITCH_COUNT_H

#include "pmc/counter/types.h"

/* Opens the instance's events that record switches, if the set needs any. */
int pmci_switch_count_open(
    struct pmc_counters *set, struct pmci_instance *instance);
size_t pmci_switch_count_descriptors(
    const struct pmc_counters *set, const struct pmci_instance *instance);
/* Drains the thread tables too. */
void pmci_switch_counts_drain(struct pmc_counters *set);
void pmci_switch_counts_free(struct pmc_counters *set);

#endif
