/* Creating, starting, stopping and releasing groups. Needs the owner's lock. */
#ifndef PMCI_COMPAT_PMC_GROUP_H
#define PMCI_COMPAT_PMC_GROUP_H

#include "pmc/compat/types.h"

struct pmci_pmc_group *pmci_pmc_group_create(void);
/* Frees its members too. */
void pmci_pmc_group_release(struct pmci_pmc_group *group);
/* Frees a PMC that no group holds. */
void pmci_pmc_free(struct pmci_pmc *pmc);

bool pmci_pmc_group_needs_log(const struct pmci_pmc_group *group);
int pmci_pmc_group_start(struct pmci_pmc_group *group);
int pmci_pmc_group_stop(struct pmci_pmc_group *group);

#endif
