/*
 * Counts by thread. The kernel adds an inherited event into the one that it
 * came from, and tells a thread's own part only in a record when it ends. A
 * family is a site's thread with those heirs. For a set that keeps no counts by
 * thread, all of these calls do nothing.
 */
#ifndef PMCI_COUNTER_PER_THREAD_H
#define PMCI_COUNTER_PER_THREAD_H

#include "base/table.h"
#include "pmc/counter/types.h"
#include "pmc/kernel/cpu_rings.h"

/* A thread's figures are by lane, with the site's clock last. */
struct pmci_person {
	pid_t pid, tid;
	char name[16];
	uint32_t founder; /* the index of its family's, or TABLE_NONE */
	bool withdrawn;   /* its site was closed again while attaching */
	bool ended;
	uint64_t switches;
	size_t told, expected; /* records of its figures */
	struct pmci_tally *figures;
	/* Only of a founder: its figures with those of its heirs. */
	struct pmci_tally *family;
	uint64_t founded;
	uint32_t untold; /* heirs whose part is unknown */
};

struct pmci_news;

struct pmci_census {
	struct pmci_sideband band; /* births and names */
	struct pmci_person *people;
	size_t count, capacity;
	struct table by_tid; /* the latest with each */
	struct pmci_news *news;
	size_t nnews, news_capacity;
	bool lost; /* some heirs may be unknown */
};

int pmci_family_open(struct pmc_counters *set, struct pmci_site *site);
/* Copies a site's figures to its founder. */
void pmci_family_update(const struct pmci_site *site);
void pmci_family_close(struct pmci_site *site);
size_t pmci_family_descriptors(
    const struct pmc_counters *set, const struct pmci_site *site);

void pmci_census_drain(struct pmc_counters *set);
/* Counts a PERF_RECORD_SWITCH that has the thread's ids. */
void pmci_census_switch(
    struct pmci_census *census, const struct perf_event_header *record);
void pmci_census_free(struct pmc_counters *set);

static inline bool
pmci_by_thread(const struct pmc_counters *set)
{
	return (set->opts.flags & PMC_COUNTERS_PER_THREAD) != 0;
}

#endif
