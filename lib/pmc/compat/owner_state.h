/* What all PMCs of this process share: one lock, and the data that it covers.
 */
#ifndef PMCI_COMPAT_OWNER_STATE_H
#define PMCI_COMPAT_OWNER_STATE_H

#include <pthread.h>

#include "pmc/compat/types.h"

#pragma GCC visibility push(hidden)
extern pthread_mutex_t pmci_owner_mutex;
/* Every group, the newest first. */
extern struct pmci_pmc_group *pmci_pmc_groups;
/* This process's statistics, in place of FreeBSD's driver's. */
extern struct pmc_driverstats pmci_stats;
#pragma GCC visibility pop

/* For the library's own threads. Public calls use pmci_owner_enter(). */
void pmci_owner_lock(void);
void pmci_owner_unlock(void);

#endif
