/*
 * Context switches, for a user who may not count them but may have a record of
 * each. Inherited events need a ring for each CPU, which all sites share.
 */
#ifndef PMCI_COUNTER_SWITCH_COUNT_H
#define PMCI_COUNTER_SWITCH_COUNT_H

#include "pmc/counter/types.h"

/* Opens the site's feeds, if the set needs any. */
int pmci_journal_feed(struct pmc_counters *set, struct pmci_site *site);
size_t pmci_journal_descriptors(
    const struct pmc_counters *set, const struct pmci_site *site);
/* Drains the census too. */
void pmci_journals_drain(struct pmc_counters *set);
void pmci_journals_free(struct pmc_counters *set);

#endif
