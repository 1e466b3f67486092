/*
 * Counts by thread. The kernel adds an inherited event into the one that it
 * came from, and tells a thread's own part only in a PERF_RECORD_READ when it
 * exits. A thread tree is an instance's thread, its root, with all that inherit
 * from it. For a set that keeps no counts by thread, these calls do nothing.
 */
#ifndef PMCI_COUNTER_PER_THREAD_H
#define PMCI_COUNTER_PER_THREAD_H

#include "base/table.h"
#include "pmc/counter/types.h"
#include "pmc/kernel/cpu_rings.h"

struct pmci_thread_counts {
	pid_t pid, tid;
	char name[16];
	uint32_t root;  /* the index of its tree's root, or TABLE_NONE */
	bool withdrawn; /* its instance was closed again while attaching */
	bool ended;
	uint64_t switches;
	size_t nreads, nreads_expected; /* of PERF_RECORD_READ */
	/* One for each kernel event, then one for the instance's clock. */
	struct pmci_raw_count *event_counts;

	/* The rest is only for a root. */
	struct pmci_raw_count *tree_counts; /* event_counts of the whole tree */
	uint64_t opened_at;
	uint32_t unreported; /* threads of the tree whose part is unknown */
};

struct pmci_thread_record;

struct pmci_thread_table {
	struct pmci_cpu_rings rings; /* for FORK, EXIT and COMM records */
	struct pmci_thread_counts *threads;
	size_t count, capacity;
	struct table by_tid; /* the latest thread with each id */
	struct pmci_thread_record *pending;
	size_t npending, pending_capacity;
	bool lost; /* records were lost, so some threads may be unknown */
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

#endif
