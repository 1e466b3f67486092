/*
 * Counts by thread. The kernel adds an inherited event into the one that it
 * came from, and tells a thread's own part only in a record when it ends. A
 * tree is an instance's thread with those inheritors. For a set that keeps no
 * counts by thread, all of these calls do nothing.
 */
#ifndef PMCI_COUNTER_PER_THREAD_H
#define PMCI_COUNTER_PER_THREAD_H

#include "base/table.h"
#include "pmc/counter/types.h"
#include "pmc/kernel/cpu_rings.h"

/* A thread's counts are by kernel event, with the instance's clock last. */
struct pmci_thread_counts {
	pid_t pid, tid;
	char name[16];
	uint32_t root;  /* the index of its tree's, or TABLE_NONE */
	bool withdrawn; /* its instance was closed again while attaching */
	bool ended;
	uint64_t switches;
	size_t nreads, nreads_expected; /* records of its counts */
	struct pmci_raw_count *event_counts;
	/* Only of a root: its counts with those of its inheritors. */
	struct pmci_raw_count *tree_counts;
	uint64_t opened_at;
	uint32_t unreported; /* inheritors whose part is unknown */
};

struct pmci_thread_record;

struct pmci_thread_table {
	struct pmci_sideband rings; /* births and names */
	struct pmci_thread_counts *threads;
	size_t count, capacity;
	struct table by_tid; /* the latest with each */
	struct pmci_thread_record *pending;
	size_t npending, pending_capacity;
	bool lost; /* some inheritors may be unknown */
};

int pmci_thread_tree_open(
    struct pmc_counters *set, struct pmci_instance *instance);
/* Copies an instance's counts to its root. */
void pmci_thread_tree_update(const struct pmci_instance *instance);
void pmci_thread_tree_close(struct pmci_instance *instance);
size_t pmci_thread_tree_descriptors(
    const struct pmc_counters *set, const struct pmci_instance *instance);

void pmci_thread_tables_drain(struct pmc_counters *set);
/* Counts a PERF_RECORD_SWITCH that has the thread's ids. */
void pmci_thread_table_add_switch(struct pmci_thread_table *thread_table,
    const struct perf_event_header *record);
void pmci_thread_tables_free(struct pmc_counters *set);

static inline bool
pmci_is_per_thread(const struct pmc_counters *set)
{
	return (set->opts.flags & PMC_COUNTERS_PER_THREAD) != 0;
}

#endif
