#include "pmc/counter/switch_count.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/instance.h"
#include "pmc/counter/mux_thread.h"
#include "pmc/counter/per_thread.h"

#include "pmc/kernel/cpu_rings.h"

enum { RING_BYTES = 128 * 1024 };

struct pmci_journal {
	struct pmci_sideband band;
	uint64_t switches, guessed; /* since the last drain */
};

struct drain {
	struct pmc_counters *set;
	bool descendants;
};

static bool
is_needed(const struct pmc_counters *set, const struct pmci_site *site)
{
	return site->cpu < 0 && set->plan.switches[site->descendants];
}

size_t
pmci_journal_descriptors(
    const struct pmc_counters *set, const struct pmci_site *site)
{
	return is_needed(set, site) ? pmci_sideband_width() : 0;
}

static void
free_journal(struct pmci_journal *journal)
{
	if (journal != NULL)
		pmci_sideband_close(&journal->band);
	free(journal);
}

static struct pmci_journal *
open_journal(struct pmc_counters *set)
{
	struct pmci_journal *journal = calloc(1, sizeof(*journal));

	if (journal == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	if (pmci_monitor_open_band(set, &journal->band, RING_BYTES) == 0)
		return journal;
	free_journal(journal);
	return NULL;
}

int
pmci_journal_feed(struct pmc_counters *set, struct pmci_site *site)
{
	struct pmci_journal **journal = &set->journals[site->descendants];
	struct perf_event_attr attr = pmci_timer_attr();

	if (!is_needed(set, site))
		return 0;
	if (*journal == NULL && (*journal = open_journal(set)) == NULL)
		return -1;
	site->feeds = calloc((*journal)->band.count, sizeof(*site->feeds));
	if (site->feeds == NULL)
		return pmci_no_memory();
	pmci_site_attr(site, &attr);
	attr.context_switch = 1;
	attr.sample_id_all = pmci_by_thread(set);
	attr.sample_type = PERF_SAMPLE_TID;
	if (pmci_sideband_feed(
		&(*journal)->band, &attr, site->tid, site->feeds) < 0)
		return -1;
	site->nfeeds = (*journal)->band.count;
	return 0;
}

static int
take_record(void *arg, const struct perf_event_header *record)
{
	const struct drain *drain = arg;
	struct pmci_journal *journal = drain->set->journals[drain->descendants];
	const bool out = record->type == PERF_RECORD_SWITCH &&
	    (record->misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
	uint64_t lost;

	journal->switches += out;
	if (record->type == PERF_RECORD_LOST) {
		/* After the event's id. Half of them were switches in. */
		memcpy(&lost, (const char *)(record + 1) + sizeof(lost),
		    sizeof(lost));
		journal->guessed += lost / 2;
	} else if (out && drain->set->running && pmci_by_thread(drain->set)) {
		pmci_census_switch(
		    drain->set->censuses[drain->descendants], record);
	}
	return 0;
}

static void
drain_journal(struct pmc_counters *set, bool descendants)
{
	struct pmci_journal *journal = set->journals[descendants];
	struct drain drain = { set, descendants };

	/* A loss is told only when there is room again, which may be never. */
	if (!pmci_sideband_drain(&journal->band, take_record, &drain))
		journal->guessed++;
	for (size_t i = 0; set->running && i < set->plan.nmembers; i++) {
		struct pmci_entry *entry = set->plan.members[i];

		if (pmci_entry_counts_records(entry) &&
		    ((entry->flags & PMC_EVENT_DESCENDANTS) != 0) ==
			descendants) {
			entry->total.raw +=
			    journal->switches + journal->guessed;
			entry->guessed += journal->guessed;
		}
	}
	journal->switches = journal->guessed = 0;
}

void
pmci_journals_drain(struct pmc_counters *set)
{
	if (set->forked)
		return;
	pmci_census_drain(set);
	for (size_t i = 0; i < nitems(set->journals); i++)
		if (set->journals[i] != NULL)
			drain_journal(set, i > 0);
}

void
pmci_journals_free(struct pmc_counters *set)
{
	for (size_t i = 0; i < nitems(set->journals); i++) {
		free_journal(set->journals[i]);
		set->journals[i] = NULL;
	}
}
