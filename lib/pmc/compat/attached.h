/* The processes that a group is attached to. Needs the owner's lock. */
#ifndef PMCI_COMPAT_ATTACHED_H
#define PMCI_COMPAT_ATTACHED_H

#include "pmc/compat/types.h"

/* Fails with ESRCH unless pid is a live process. */
int pmci_attached_identify(pid_t pid, struct pmci_target *target);

/* The group's entry for that process, or NULL. */
struct pmci_target *pmci_attached_find(
    const struct pmci_pmc_group *group, const struct pmci_target *target);
int pmci_attached_add(struct pmci_pmc_group *group, pid_t pid);
int pmci_attached_remove(
    struct pmci_pmc_group *group, struct pmci_target *entry);
/* It has had targets, and each has exited or been detached. */
bool pmci_attached_gone(const struct pmci_pmc_group *group);

#endif
