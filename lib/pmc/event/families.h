/* The families of event names. Each has a file that resolves and lists them. */
#ifndef PMCI_EVENT_FAMILIES_H
#define PMCI_EVENT_FAMILIES_H

#include <libpmc/catalog.h>

#include "pmc/event/resolver.h"
#include "pmc/kernel/cpu.h"

/*
 * Each returns 1 once it has named the event and added its parts, 0 if the
 * name is not of its family, or -1 with the cause recorded.
 */
int pmci_resolve_soft(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_generic(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_vendor(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_ibs(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_rapl(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_sysfs(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_watchpoint(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_uprobe(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_tracepoint(struct pmci_resolver *resolver, const char *name);
int pmci_resolve_tracer(struct pmci_resolver *resolver, const char *name);

/* A name in the events directory of any PMU. */
int pmci_resolve_sysfs_name(struct pmci_resolver *resolver, const char *name);
/* perf's other spellings of a cache event, such as
 * l1d-load-miss. */
int pmci_resolve_cache(struct pmci_resolver *resolver, const char *name);
/* The names "tsc", and "cycles" where that means it. */
int pmci_resolve_tsc(struct pmci_resolver *resolver, const char *name);

struct pmci_lister {
	pmc_catalog_fn *each;
	void *arg;
};

static inline int
pmci_list_one(const struct pmci_lister *lister, uint32_t kind, const char *name,
    const char *description)
{
	const struct pmc_catalog_entry entry = { sizeof(entry), kind, name,
		description };

	return lister->each(lister->arg, &entry);
}

/* These return what the callback does, or -1 with the cause recorded. */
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
