/*
 * The calling process as the owner of PMCs. One lock covers all of them: each
 * public call runs between pmci_owner_enter() and pmci_owner_leave().
 */
#ifndef PMCI_COMPAT_OWNER_H
#define PMCI_COMPAT_OWNER_H

#include "pmc/compat/owner_state.h"

void pmci_owner_enter(void);
/* Returns rc. If that is -1, errno is FreeBSD's for the failure. */
int pmci_owner_leave(int rc);

/* Fails with ENXIO before pmc_init(). */
int pmci_owner_check_init(void);
/* Also EINVAL for a CPU out of range, and ENXIO for an offline one. */
int pmci_owner_check_cpu(int cpu, bool online);
bool pmci_owner_has_nothing(void);

/* The PMC, for reading; or NULL with the failure recorded. */
struct pmci_pmc *pmci_owner_find(pmc_id_t id);
/* The PMC, for a change; or NULL. Refuses a parent's PMC after a fork. */
struct pmci_pmc *pmci_owner_find_own(pmc_id_t id);

#endif
