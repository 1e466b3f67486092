/* One counter of a set. */
#ifndef PMCI_COUNTER_COUNTER_STATE_H
#define PMCI_COUNTER_COUNTER_STATE_H

#include "pmc/counter/strata.h"
#include "pmc/event/event.h"

/* What a reading covers: all the time, or that since the last interval. */
enum pmci_extent { PMCI_EXTENT_TOTAL, PMCI_EXTENT_INTERVAL, PMCI_EXTENTS };

/* Of two members of a scheduling group: the products of their strata's steps.
 */
struct pmci_step_products {
	double sum[PMCI_EXTENTS];
	double
	    at_read[PMCI_EXTENTS]; /* the sum when the extent was last read */
};

/* What an extent's last reading rested on. All zero if that had no bounds. */
struct pmci_last_estimate {
	uint64_t strata;
	struct pmci_standard_error error;
};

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

	double hit_ns; /* what each event costs the target, if it rotates */

	bool opened;  /* in some instance */
	bool evicted; /* pinned, and yet it lost its hardware counter */
	struct pmci_raw_count total;
	/* The total at the last pmc_counters_read_interval(). */
	struct pmci_raw_count interval_start;
	/* How much of the raw count stands for lost records or missed time. */
	uint64_t guessed, guessed_at_interval_start;
	struct pmci_strata strata[PMCI_EXTENTS];
	struct pmci_last_estimate last_estimate[PMCI_EXTENTS];
	/* Its scheduling group, and its place in that. NULL if it has none. */
	const struct pmci_sched_group *sched_group;
	size_t member;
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
