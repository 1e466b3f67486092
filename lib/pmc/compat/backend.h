/*
 * What does a group's work: a set of counters, or a sampler if any member
 * samples or logs. Needs the owner's lock.
 */
#ifndef PMCI_COMPAT_BACKEND_H
#define PMCI_COMPAT_BACKEND_H

#include "pmc/compat/types.h"

/*
 * Opens the members' events together and closes them, so that a refusal comes
 * from the call that FreeBSD's would come from. `flags' are PMC_EVENT_*.
 */
int pmci_backend_try(
    struct pmci_pmc *const *members, uint32_t n, uint32_t flags);
bool pmci_backend_wants_sampler(const struct pmci_pmc_group *group);

/* Makes the backend if there is none or it is stale, and attaches it. */
int pmci_backend_prepare(struct pmci_pmc_group *group);
void pmci_backend_close(struct pmci_pmc_group *group);
int pmci_backend_attach(struct pmci_pmc_group *group, pid_t pid);
int pmci_backend_detach(struct pmci_pmc_group *group, pid_t pid);
int pmci_backend_start(struct pmci_pmc_group *group);
int pmci_backend_stop(struct pmci_pmc_group *group);

/* One reading for each member, without offsets and earlier backends' times. */
int pmci_backend_read(
    struct pmci_pmc_group *group, struct pmc_reading *readings);
/* Replaces the PMC's value. */
int pmci_backend_write(struct pmci_pmc *pmc, uint64_t value);

#endif
