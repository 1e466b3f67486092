/*
 * The calling process as the owner of PMCs. One lock covers all of them: each
 * public call runs between pmci_owner_enter() and pmci_owner_leave().
 */
#ifndef PMCI_COMPAT_OWNER_H
#define PMCI_COMPAT_OWNER_H

#include "pmc/compat/pmc_group.h"

/* This process's, in place of the driver's. */
extern struct pmc_driverstats pmci_stats __attribute__((visibility("hidden")));

void pmci_owner_enter(void);
/* Returns rc. If that is -1, errno is FreeBSD's for the failure. */
int pmci_owner_leave(int rc);
/* The same lock, for the library's own thread. */
void pmci_owner_lock(void);
void pmci_owner_unlock(void);

/* Fails with ENXIO before pmc_init(). */
int pmci_owner_check_init(void);
/* Also EINVAL for a CPU out of range, and ENXIO for an offline one. */
int pmci_owner_check_cpu(int cpu, bool online);
bool pmci_owner_has_nothing(void);

/* The PMC, for reading; or NULL with the failure recorded. */
struct pmci_pmc *pmci_owner_find(pmc_id_t id);
/* Likewise, for a change, which a forked child may not make. */
struct pmci_pmc *pmci_owner_find_own(pmc_id_t id);

#endif
