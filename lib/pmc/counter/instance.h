/* Opening a set's plan on one thread or CPU, and switching it on and off. */
#ifndef PMCI_COUNTER_INSTANCE_H
#define PMCI_COUNTER_INSTANCE_H

#include "pmc/counter/types.h"

/* What the kernel refused, so that another plan can be tried. */
struct pmci_refused {
	struct pmci_entry *entry; /* NULL if it was no event of the caller's */
	bool in_group;            /* it does open alone */
	uint32_t slots;           /* MUX watchpoints that opened before it */
};

/* The caller sets the fields that say where. It counts once enabled. */
int pmci_site_open(struct pmc_counters *set, struct pmci_site *site,
    struct pmci_refused *refused);
void pmci_site_close(struct pmci_site *site);
size_t pmci_site_descriptors(
    const struct pmc_counters *set, const struct pmci_site *site);

void pmci_site_enable(const struct pmc_counters *set, struct pmci_site *site);
void pmci_site_disable(const struct pmc_counters *set, struct pmci_site *site);
void pmci_site_switch(const struct pmci_plan *plan, struct pmci_site *site,
    const struct pmci_team *team, bool on);
/* Points a slot at its lane's watchpoint, or at nothing. */
void pmci_site_aim(const struct pmc_counters *set, struct pmci_site *site,
    size_t lane, bool on);

/* Fails if the kernel has refused to switch something since the last call. */
int pmci_site_check(struct pmci_site *site);

/* An event that counts nothing, but is timed and can carry records. */
struct perf_event_attr pmci_timer_attr(void);
/* Sets how an event follows new threads and waits for exec; leaves it off. */
void pmci_site_attr(const struct pmci_site *site, struct perf_event_attr *attr);

/* Whether its events have a copy for each CPU. */
static inline bool
pmci_site_has_copies(
    const struct pmc_counters *set, const struct pmci_site *site)
{
	return site->inherits &&
	    (set->opts.flags & PMC_COUNTERS_PER_THREAD) != 0;
}

static inline bool
pmci_site_has(const struct pmci_site *site, const struct pmci_team *team)
{
	return site->cpu >= 0 || site->descendants == team->descendants;
}

#endif
