/* pmc_counters_threads(): readings from the census. */
#include <errno.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/read.h"
#include "pmc/kernel/features.h"

/* They are all made first, so that the callback may use the set. */
struct row {
	pid_t pid, tid;
	int index;
	char name[32];
	struct pmc_reading reading;
};

struct rows {
	struct row *items;
	size_t count, capacity;
};

static bool
has_told(const struct pmci_person *person)
{
	return person->told > 0 && person->told == person->expected;
}

/* Adds one entry's part of a person's figures, as the totals would. */
static struct pmci_tally
tally_of(const struct pmci_plan *plan, const struct pmci_team *team,
    const struct pmci_entry *entry, const struct pmci_tally *figures)
{
	struct pmci_tally tally = { 0 };
	uint64_t away = 0;

	for (size_t b = team->bundle; b < team->bundle + team->nbundles; b++) {
		const struct pmci_bundle *bundle = &plan->bundles[b];
		const struct pmci_tally *leader = &figures[bundle->lane];

		if (bundle->away >= 0) {
			away += leader->running;
			continue;
		}
		tally.enabled = b == team->bundle ?
		    leader->enabled :
		    min_u64(tally.enabled, leader->enabled);
		tally.running += leader->running;
		for (size_t i = 0; i < bundle->nlanes; i++)
			if (plan->lanes[bundle->lane + i].entry == entry)
				tally.raw += leader[i].raw;
	}
	tally.enabled = max_u64(tally.enabled, figures[plan->nlanes].enabled);
	tally.enabled -= min_u64(tally.enabled, away);
	return tally;
}

static struct pmc_reading
no_reading(enum pmc_status status, const char *reason)
{
	return (struct pmc_reading) { .status = status, .reason = reason };
}

static struct pmc_reading
read_person(const struct pmc_counters *set, const struct pmci_team *team,
    const struct pmci_entry *entry, const struct pmci_person *person)
{
	const bool known = person->family != NULL || has_told(person);
	struct pmci_tally tally = { 0 };
	struct pmc_reading reading;

	if (entry->slotted)
		return no_reading(PMC_STATUS_UNAVAILABLE,
		    "watchpoints that take turns are not counted by thread");
	if (known)
		tally = tally_of(&set->plan, team, entry, person->figures);
	if (pmci_entry_counts_records(entry)) {
		if (entry->guessed > 0 ||
		    set->censuses[team->descendants]->lost)
			return no_reading(PMC_STATUS_NOT_COUNTED,
			    "records of context switches were lost");
		tally.raw = person->switches;
	} else if (!known) {
		return no_reading(PMC_STATUS_NOT_COUNTED,
		    pmci_kernel_reports_exits() ?
			"until it ends, it is counted with the thread that it "
			"descends from" :
			"this kernel counts it only with the thread that it "
			"descends from");
	}
	pmci_read_part(set, entry, &tally, &reading);
	if (person->family != NULL && !pmci_entry_counts_records(entry) &&
	    (person->untold > 0 || set->censuses[team->descendants]->lost))
		reading.flags |= PMC_READING_INCLUDES_CHILDREN;
	return reading;
}

static int
add_rows(const struct pmc_counters *set, bool descendants,
    const struct pmci_person *person, struct rows *rows)
{
	const struct pmci_plan *plan = &set->plan;
	struct row row = { .pid = person->pid, .tid = person->tid };

	if (person->family != NULL && set->censuses[descendants]->lost)
		(void)snprintf(
		    row.name, sizeof(row.name), "%s+?", person->name);
	else if (person->untold > 0)
		(void)snprintf(row.name, sizeof(row.name), "%s+%u",
		    person->name, person->untold);
	else
		memcpy(row.name, person->name, sizeof(person->name));
	if (!ARRAY_RESERVE(
		rows->items, rows->capacity, rows->count + plan->nmembers) ||
	    rows->items == NULL)
		return pmci_no_memory();
	for (size_t t = 0; t < plan->nteams; t++) {
		const struct pmci_team *team = &plan->teams[t];

		for (size_t i = 0;
		     team->descendants == descendants && i < team->nmembers;
		     i++) {
			const struct pmci_entry *entry =
			    plan->members[team->member + i];

			row.index = (int)(entry - set->entries);
			row.reading = read_person(set, team, entry, person);
			rows->items[rows->count++] = row;
		}
	}
	return 0;
}

static void
subtract(uint64_t *from, uint64_t part)
{
	*from -= min_u64(*from, part);
}

/* Takes each heir's figures out of its founder's. */
static void
settle(const struct pmci_census *census, size_t nfigures)
{
	for (size_t p = 0; p < census->count; p++) {
		const struct pmci_person *heir = &census->people[p];
		struct pmci_person *founder;

		if (heir->family != NULL || heir->founder == TABLE_NONE)
			continue;
		founder = &census->people[heir->founder];
		founder->untold += !has_told(heir);
		for (size_t i = 0; has_told(heir) && i < nfigures; i++) {
			subtract(
			    &founder->figures[i].raw, heir->figures[i].raw);
			subtract(&founder->figures[i].enabled,
			    heir->figures[i].enabled);
			subtract(&founder->figures[i].running,
			    heir->figures[i].running);
		}
	}
}

static int
list_census(const struct pmc_counters *set, bool descendants, struct rows *rows)
{
	const struct pmci_census *census = set->censuses[descendants];
	const size_t nfigures = set->plan.nlanes + 1;

	for (size_t p = 0; p < census->count; p++) {
		struct pmci_person *person = &census->people[p];

		person->untold = 0;
		if (person->family != NULL)
			memcpy(person->figures, person->family,
			    nfigures * sizeof(*person->figures));
	}
	settle(census, nfigures);
	for (size_t p = 0; p < census->count; p++) {
		const struct pmci_person *person = &census->people[p];

		if ((person->founder == TABLE_NONE ||
			!census->people[person->founder].withdrawn) &&
		    add_rows(set, descendants, person, rows) < 0)
			return -1;
	}
	return 0;
}

static int
list_rows(struct pmc_counters *set, struct rows *rows)
{
	if (!pmci_by_thread(set) || set->forked) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the set keeps no counts by thread");
		return pmci_remedy(
		    "create it with PMC_COUNTERS_PER_THREAD, and "
		    "read it in the same process");
	}
	if (pmci_collect(set) < 0)
		return -1;
	PMCI_EACH_SITE (site, set)
		pmci_family_update(site);
	for (size_t i = 0; i < nitems(set->censuses); i++)
		if (set->censuses[i] != NULL &&
		    list_census(set, i > 0, rows) < 0)
			return -1;
	return 0;
}

int
pmc_counters_threads(struct pmc_counters *set, pmc_thread_fn *each, void *arg)
{
	struct rows rows = { 0 };
	int rc;

	if (each == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the callback is NULL");
	if (pmci_set_enter(set) < 0)
		return -1;
	rc = pmci_set_leave(set, list_rows(set, &rows));
	for (size_t i = 0; rc == 0 && i < rows.count; i++) {
		const struct row *row = &rows.items[i];

		rc = each(arg, row->pid, row->tid, row->name, row->index,
		    &row->reading);
	}
	free(rows.items);
	return rc;
}
