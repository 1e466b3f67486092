/* Membership of groups. Needs the owner's lock. */
#ifndef PMCI_COMPAT_API_GROUP_H
#define PMCI_COMPAT_API_GROUP_H

#include "pmc/compat/types.h"

/* Passes an ordinary PMC or a committed leader; else EINVAL or ENOTTY. */
int pmci_pmc_group_check_leader(const struct pmci_pmc *pmc);
/* Takes a member out of its uncommitted group. The last ends the group. */
void pmci_pmc_group_drop(struct pmci_pmc *pmc);

#endif
