/*
 * How a set's events are laid out in the kernel. The same layout is opened at
 * every instance: each thread, or each CPU.
 *
 * A scheduling group is what takes a time slice as one: a group, or a piece of
 * a split one. It has a kernel group, which is a kernel group, for each core
 * type or uncore box. A kernel event is one descriptor of a kernel group.
 */
#ifndef PMCI_COUNTER_PLAN_H
#define PMCI_COUNTER_PLAN_H

#include "pmc/counter/event_fds.h"
#include "pmc/event/event.h"

struct pmci_counter {
	struct pmci_event *event; /* NULL if an optional one is unknown here */
	struct pmc_event_info info;
	uint32_t flags; /* PMC_EVENT_*, those of its leader included */
	char *refusal;  /* why it is unavailable, or NULL */
	bool starts_kernel_group; /* the kernel will not group it with those
				     before */

	bool split;
	bool uses_slot; /* a watchpoint that borrows a slot for each time slice
			 */

	bool opened;  /* at some instance */
	bool evicted; /* pinned, and yet it lost its counter */
	struct pmci_raw_count total;
	struct pmci_raw_count
	    interval_start; /* the total at the last interval read */
	/* Of the total's raw count, how much is a guess; likewise marked. */
	uint64_t guessed, guessed_at_interval_start;
	struct pmci_strata strata;
};

struct pmci_kernel_event {
	struct pmci_counter
	    *counter; /* NULL in an idle slot, and for times alone */
	const struct pmci_event_part *part;
};

struct pmci_kernel_group {
	size_t leader, nkernel_events;
	const cpu_set_t *cpus; /* where its PMU is; NULL for everywhere */
	/*
	 * Else -1. The kernel group only times a thread on this CPU, whose type
	 * of core lacks the scheduling group's events.
	 */
	int unsupported_cpu;
};

/* What a scheduling group takes up while it is on. */
struct pmci_cost {
	uint32_t events, hw_counters, slots;
};

struct pmci_sched_group {
	size_t first_member, nmembers;
	size_t first_kernel_group, nkernel_groups;
	struct pmci_cost cost;
	bool descendants;
	bool mux;
	bool pinned;       /* in the kernel, which only hardware needs */
	bool by_core_type; /* its kernel groups share a thread's time between
			      them */
	bool rotates;      /* by the library */
	bool on, next;     /* in this time slice; in the one being chosen */
};

struct pmci_plan {
	struct pmci_counter **members;
	struct pmci_kernel_event *kernel_events;
	struct pmci_kernel_group *kernel_groups;
	struct pmci_sched_group *sched_groups;
	size_t nmembers, nkernel_events, nkernel_groups, nsched_groups;
	size_t kernel_events_capacity, kernel_groups_capacity;

	/* The last kernel events are slots for watchpoints, and in no kernel
	 * group. */
	size_t nslots;
	const struct pmci_counter *slot_model;

	struct pmci_cost room; /* for the scheduling groups that rotate */
	uint32_t pinned_hw_counters;
	bool rotates;
	bool pins;
	bool multiplexes;   /* the kernel may rotate some scheduling group */
	bool has_groups[2]; /* there are scheduling groups without, and with,
			       descendants */
	bool switches[2];   /* and they count switch records */
};

struct pmci_plan_limits {
	uint32_t events;      /* at a time; 0 for any number */
	uint32_t slots;       /* for MUX watchpoints; UINT32_MAX if all fit */
	bool library_rotates; /* the library rotates the core PMU, not the
				 kernel */
};

/*
 * Fills a zeroed plan, which points into `counters' and is to be freed even on
 * failure. ENOSPC if what must stay whole cannot.
 */
int pmci_plan_make(struct pmci_plan *plan, struct pmci_counter *counters,
    size_t ncounters, const struct pmci_plan_limits *limits);
void pmci_plan_free(struct pmci_plan *plan);
/* Whether the last counter leaves its group and the pinned ones possible. */
int pmci_plan_admit(
    struct pmci_counter *counters, size_t ncounters, uint32_t limit);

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
