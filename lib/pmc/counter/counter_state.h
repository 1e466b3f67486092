/* One counter of a set. */
#ifndef PMCI_COUNTER_COUNTER_STATE_H
#define PMCI_COUNTER_COUNTER_STATE_H

#include "pmc/counter/estimate.h"
#include "pmc/event/event.h"

/* An event that the caller added, and its totals over all instances. */
struct pmci_counter {
	struct pmci_event *event; /* NULL if an optional one is unknown here */
	struct pmc_event_info info;
	uint32_t flags; /* PMC_EVENT_*, those of its leader included */
	char *refusal;  /* why it is unavailable, or NULL */
	/* The kernel will not group it with the members before it. */
	bool starts_kernel_group;

	bool split;     /* its group's members do not all run together */
	bool uses_slot; /* a watchpoint that has a slot only while it runs */

	bool opened;  /* in some instance */
	bool evicted; /* pinned, and yet it lost its hardware counter */
	struct pmci_raw_count total;
	/* The total at the last pmc_counters_read_interval(). */
	struct pmci_raw_count interval_start;
	/* How much of the raw count stands for lost records or missed time. */
	uint64_t guessed, guessed_at_interval_start;
	struct pmci_strata strata;
};

static inline bool
pmci_counter_is(const struct pmci_counter *counter, enum pmci_pool pool)
{
	return counter->refusal == NULL && counter->event->pool == pool;
}

static inline bool
pmci_counter_counts_records(const struct pmci_counter *counter)
{
	return counter->refusal == NULL && counter->event != NULL &&
	    counter->event->source == PMCI_SOURCE_SWITCH_RECORDS;
}

#endif
