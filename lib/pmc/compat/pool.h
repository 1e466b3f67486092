/* The finite rows of each class, and the handles. Needs the owner's lock. */
#ifndef PMCI_COMPAT_POOL_H
#define PMCI_COMPAT_POOL_H

#include "pmc/compat/types.h"

/* Lays out the rows. Before it, pmci_pool_cpuinfo() is NULL. */
int pmci_pool_init(void);
const struct pmc_cpuinfo *pmci_pool_cpuinfo(void);
/* Also finds the classes that pmc_cpuinfo() leaves out. NULL if absent. */
const struct pmc_classinfo *pmci_pool_class(uint32_t pmc_class);

/* Gives the PMC its handle, and a row unless it is for a group. */
int pmci_pool_insert(struct pmci_pmc *pmc);
void pmci_pool_remove(struct pmci_pmc *pmc);
/* NULL, with no failure recorded, if it is no handle. */
struct pmci_pmc *pmci_pool_find(pmc_id_t id);
/* Whether pmc_allocate_group() gives out such handles. */
bool pmci_pool_is_member_handle(pmc_id_t id);
bool pmci_pool_is_empty(void);
/* Calls back for each PMC, which the call may free. */
void pmci_pool_each(void (*each)(void *arg, struct pmci_pmc *pmc), void *arg);

/* ENOSPC unless the group would fit if every row were free. */
int pmci_pool_check_size(const struct pmci_pmc_group *group);
/* Rows for a pinned group that has none yet, or ENOSPC. */
int pmci_pool_take_rows(struct pmci_pmc_group *group);

#endif
