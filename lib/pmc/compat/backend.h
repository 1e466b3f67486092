/*
 * What does a unit's work: a set of counters, or a sampler if any member
 * samples or logs. Needs the owner's lock.
 */
#ifndef PMCI_COMPAT_BACKEND_H
#define PMCI_COMPAT_BACKEND_H

#include "pmc/compat/group.h"

/*
 * Opens the members' events together and closes them, so that a refusal comes
 * from the call that FreeBSD's would come from. `flags' are PMC_EVENT_*.
 */
int pmci_engine_try(
    struct pmci_pmc *const *members, uint32_t n, uint32_t flags);
bool pmci_engine_wants_sampler(const struct pmci_unit *unit);

/* Makes the engine if there is none or it is stale, and aims it. */
int pmci_engine_prepare(struct pmci_unit *unit);
void pmci_engine_close(struct pmci_unit *unit);
int pmci_engine_attach(struct pmci_unit *unit, pid_t pid);
int pmci_engine_detach(struct pmci_unit *unit, pid_t pid);
int pmci_engine_start(struct pmci_unit *unit);
int pmci_engine_stop(struct pmci_unit *unit);

/* One reading for each member, without offsets and earlier engines' times. */
int pmci_engine_read(struct pmci_unit *unit, struct pmc_reading *readings);
/* Replaces the PMC's value. */
int pmci_engine_write(struct pmci_pmc *pmc, uint64_t value);

#endif
