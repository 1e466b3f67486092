/* The names of each family of events, for lists and suggestions. */
#ifndef PMCI_EVENT_FAMILIES_H
#define PMCI_EVENT_FAMILIES_H

#include <libpmc/catalog.h>

#include "pmc/kernel/cpu.h"

struct pmci_lister {
	pmc_catalog_fn *each;
	void *arg;
};

/* These return what the callback does, or -1 with the cause recorded. */
int pmci_list_one(const struct pmci_lister *lister, uint32_t kind,
    const char *name, const char *description);
int pmci_list_soft(const struct pmci_lister *lister);
int pmci_list_generic(const struct pmci_lister *lister);
int pmci_list_vendor(const struct pmci_lister *lister);
int pmci_list_sysfs(const struct pmci_lister *lister);
int pmci_list_ibs(const struct pmci_lister *lister);
int pmci_list_rapl(const struct pmci_lister *lister);
int pmci_list_tracepoints(const struct pmci_lister *lister);
int pmci_list_tracers(const struct pmci_lister *lister);

/*
 * What one of FreeBSD's aliases is called in this vendor's tables, with `|'
 * between the names of different models; NULL if `name' is no alias.
 */
const char *pmci_alias_names(const char *name, enum pmci_vendor vendor);

/* The built-in SOFT event numbered PMC_EV_SOFT_FIRST + index, or NULL. */
const char *pmci_soft_name(uint32_t index);
/* FreeBSD's names in these classes, from 0; then NULL. */
const char *pmci_ibs_name(size_t index);
const char *pmci_rapl_name(size_t index);

/* Records that `name' is unknown, with the nearest names. Returns -1. */
int pmci_unknown_event(const char *name);

#endif
