/* Starting, stopping and resetting a set. */
#include <errno.h>

#include "base/error.h"
#include "pmc/counter/attach.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/instance.h"
#include "pmc/counter/multiplex.h"
#include "pmc/counter/mux_thread.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/user_read.h"

/* Whether anything can have been counted while the set was stopped. */
static bool
may_have_leaked(const struct pmc_counters *set)
{
	PMCI_EACH_SITE (site, set)
		if (site->waiting || site->cpu >= 0 || site->inherits)
			return true;
	return false;
}

static int
check_sites(const struct pmc_counters *set)
{
	int rc = 0;

	PMCI_EACH_SITE (site, set)
		rc |= pmci_site_check(site);
	return rc;
}

static void
disable_sites(struct pmc_counters *set)
{
	pmci_direct_suspend(set);
	PMCI_EACH_SITE (site, set)
		pmci_site_disable(set, site);
}

static int
start(struct pmc_counters *set)
{
	if (set->running)
		return 0;
	if ((!set->attached && pmci_set_attach(set, NULL) < 0) ||
	    pmci_monitor_start(set) < 0 ||
	    (may_have_leaked(set) && pmci_collect(set) < 0))
		return -1;

	pmci_direct_resume(set);
	for (const struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		pmci_set_enable_attachment(set, t);
	if (check_sites(set) < 0) {
		disable_sites(set);
		(void)check_sites(set);
		return -1;
	}
	set->started = set->running = true;
	return 0;
}

static int
stop(struct pmc_counters *set)
{
	if (!set->running)
		return 0;
	disable_sites(set);
	if (pmci_collect(set) < 0)
		return -1;
	pmci_rotation_cut(set);
	set->running = false;
	return check_sites(set);
}

static int
reset(struct pmc_counters *set)
{
	if (set->started && pmci_by_thread(set))
		return pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "counts by thread cannot be reset");
	if (set->running && pmci_collect(set) < 0)
		return -1;
	for (size_t i = 0; i < set->nentries; i++) {
		struct pmci_entry *entry = &set->entries[i];

		entry->total = entry->mark = (struct pmci_tally) { 0 };
		entry->guessed = entry->guessed_mark = 0;
		entry->slices = (struct pmci_slices) { 0 };
	}
	set->incomplete = NULL;
	for (const struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		if (t->incomplete != NULL)
			set->incomplete = t->incomplete;
	if (set->running)
		pmci_direct_resume(set);
	return 0;
}

int
pmc_counters_start(struct pmc_counters *set)
{
	return pmci_set_enter(set) < 0 ? -1 : pmci_set_leave(set, start(set));
}

int
pmc_counters_stop(struct pmc_counters *set)
{
	return pmci_set_enter(set) < 0 ? -1 : pmci_set_leave(set, stop(set));
}

int
pmc_counters_reset(struct pmc_counters *set)
{
	return pmci_set_enter(set) < 0 ? -1 : pmci_set_leave(set, reset(set));
}
