/* The processes that a unit is attached to. Needs the owner's lock. */
#ifndef PMCI_COMPAT_ATTACHED_H
#define PMCI_COMPAT_ATTACHED_H

#include "pmc/compat/group.h"

/* False only if it is known to have exited. */
bool pmci_attached_lives(const struct pmci_unit_target *target);
/* Fails with ESRCH unless pid is a live process. */
int pmci_attached_identify(pid_t pid, struct pmci_unit_target *target);

/* The unit's entry for that process, or NULL. */
struct pmci_unit_target *pmci_attached_find(
    const struct pmci_unit *unit, const struct pmci_unit_target *target);
int pmci_attached_add(struct pmci_unit *unit, pid_t pid);
int pmci_attached_remove(
    struct pmci_unit *unit, struct pmci_unit_target *entry);
/* It has had targets, and each has exited or been detached. */
bool pmci_attached_gone(const struct pmci_unit *unit);

#endif
