/* A set's lock, which each public call takes. */
#ifndef PMCI_COUNTER_LOCK_H
#define PMCI_COUNTER_LOCK_H

#include "pmc/counter/types.h"

/* Takes the lock, or fails if the set is NULL. */
int pmci_set_enter(const struct pmc_counters *set);
/* Drops the lock and returns `rc'. After a failure, restores its errno. */
int pmci_set_leave(const struct pmc_counters *set, int rc);

#endif
