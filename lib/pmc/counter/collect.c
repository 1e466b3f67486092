#include "pmc/counter/collect.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/hotplug.h"
#include "pmc/counter/instance.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/switch_count.h"
#include "pmc/counter/user_read.h"

/* A CPU that goes offline breaks its groups up. */
static void
read_strays(const struct pmci_cell *cells, size_t n, uint64_t *values)
{
	for (size_t i = 1; i < n; i++) {
		struct pmci_cell cell = cells[i];

		(void)pmci_cell_read(&cell);
		values[i] = cell.last.raw;
	}
}

/* Returns 1, or 0 for a pinned bundle that has been thrown off the PMU. */
static inline int
collect_bundle(const struct pmc_counters *set, const struct pmci_site *site,
    const struct pmci_bundle *bundle)
{
	const struct pmci_lane *lanes = set->plan.lanes + bundle->lane;
	struct pmci_cell *cells = site->cells + bundle->lane;
	const size_t n = bundle->nlanes;
	const size_t count = PMCI_HEADER_WORDS + (n > 1 ? n : 0);
	uint64_t words[PMCI_HEADER_WORDS + PMCI_LANES_MAX];
	uint64_t *values = n > 1 ? words + PMCI_HEADER_WORDS : words;
	const long got = pmci_cell_words(cells, words, count);

	if (got < 0)
		return pmci_fail(errno == ECHILD ? EAGAIN : errno, PMC_CAUSE_IO,
		    "cannot read a counter: %s",
		    errno == ECHILD ? "its threads end too fast" :
				      strerror(errno));
	if (got == 0)
		return 0;
	if ((size_t)got < count * sizeof(*words))
		read_strays(cells, n, values);
	cells->last.enabled = words[1];
	cells->last.running = words[2];
	for (size_t i = 0; i < n; i++) {
		const uint64_t step =
		    pmci_advance(&cells[i].last.raw, values[i]);

		if (set->running && lanes[i].entry != NULL)
			lanes[i].entry->total.raw += step;
	}
	return 1;
}

static void
credit_times(const struct pmc_counters *set, const struct pmci_team *team,
    struct pmci_tally *credited, uint64_t enabled, uint64_t running)
{
	enabled = pmci_advance(&credited->enabled, enabled);
	running = pmci_advance(&credited->running, running);
	for (size_t i = 0; set->running && i < team->nmembers; i++) {
		struct pmci_entry *entry = set->plan.members[team->member + i];

		entry->total.enabled += enabled;
		entry->total.running += entry->slotted ? 0 : running;
	}
}

static void
note_eviction(const struct pmc_counters *set, const struct pmci_team *team)
{
	for (size_t i = 0; i < team->nmembers; i++)
		set->plan.members[team->member + i]->evicted = true;
}

static inline int
collect_team(struct pmc_counters *set, struct pmci_site *site, size_t index)
{
	const struct pmci_team *team = &set->plan.teams[index];
	uint64_t enabled = 0, running = 0, away = 0, copies = 0;
	const bool copied = pmci_site_has_copies(set, site);
	bool lost = false;

	for (size_t i = 0; i < team->nbundles; i++) {
		const struct pmci_bundle *bundle =
		    &set->plan.bundles[team->bundle + i];
		const struct pmci_cell *leader = &site->cells[bundle->lane];
		int rc;

		if (leader->fd < 0)
			continue;
		if ((rc = collect_bundle(set, site, bundle)) < 0)
			return -1;
		lost |= rc == 0;
		if (bundle->away >= 0) {
			away += leader->last.running;
			continue;
		}
		running += leader->last.running;
		if (team->by_type && copies > 0) {
			enabled = min_u64(enabled, leader->last.enabled);
		} else {
			enabled += leader->last.enabled;
			copies++;
		}
	}
	if (lost && !site->evicted) {
		site->evicted = true;
		(void)pmci_cell_read(&site->clock);
	}
	if (copied)
		enabled = running + away;
	if (team->pinned || team->rotates || copied) {
		const uint64_t whole = site->clock.last.enabled *
		    (team->nbundles == 0 ? 1 : copies);

		if (team->pinned && whole > enabled) {
			note_eviction(set, team);
			if (set->running && !set->forked)
				pmci_site_switch(&set->plan, site, team, true);
		}
		enabled = max_u64(enabled, whole);
	}
	credit_times(set, team, &site->times[index],
	    enabled - min_u64(enabled, away), running);
	return 0;
}

void
pmci_collect_slot(
    const struct pmc_counters *set, struct pmci_site *site, size_t lane)
{
	struct pmci_entry *entry = set->plan.lanes[lane].entry;
	struct pmci_tally before;
	struct pmci_cell *cell;

	if (site->cells == NULL)
		return;
	cell = &site->cells[lane];
	before = cell->last;
	if (!pmci_cell_read(cell) || entry == NULL || !set->running)
		return;
	entry->total.raw += pmci_advance(&before.raw, cell->last.raw);
	entry->total.running +=
	    pmci_advance(&before.running, cell->last.running);
}

int
pmci_collect_site(struct pmc_counters *set, struct pmci_site *site)
{
	const struct pmci_plan *plan = &set->plan;

	if (site->cells == NULL)
		return 0;
	/*
	 * A read tells when a pinned team has lost its counter, unless it was
	 * an inherited copy that did.
	 */
	if (site->clock.fd >= 0 &&
	    (site->waiting || site->evicted || site->family != NULL ||
		plan->rotates || (site->inherits && plan->pins)) &&
	    pmci_cell_read(&site->clock) && site->clock.last.enabled > 0)
		site->waiting = false;
	for (size_t i = 0; i < plan->nteams; i++)
		if (pmci_site_has(site, &plan->teams[i]) &&
		    collect_team(set, site, i) < 0)
			return -1;
	for (size_t i = plan->nlanes - plan->nslots; i < plan->nlanes; i++)
		pmci_collect_slot(set, site, i);
	return 0;
}

int
pmci_collect(struct pmc_counters *set)
{
	PMCI_EACH_SITE (site, set) {
		if (pmci_collect_site(set, site) < 0 ||
		    (site->cpu >= 0 && pmci_hotplug_check(set, site) < 0))
			return -1;
		if (site->evicted)
			pmci_direct_suspend(set);
	}
	if (set->journals[0] != NULL || set->journals[1] != NULL ||
	    pmci_by_thread(set))
		pmci_journals_drain(set);
	return 0;
}
