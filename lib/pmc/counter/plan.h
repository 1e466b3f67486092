/*
 * How a set's counters are laid out in the kernel. The same plan is opened as
 * an instance on each thread, or on each CPU.
 *
 * A scheduling group is enabled and disabled as one: it is a caller's group, or
 * a piece of one that was split. It has a kernel group for each core type or
 * uncore box. A kernel event is one member of a kernel group, or a slot: a
 * debug register that multiplexed watchpoints use one after another.
 */
#ifndef PMCI_COUNTER_PLAN_H
#define PMCI_COUNTER_PLAN_H

#include "pmc/counter/counter_state.h"
#include "pmc/counter/event_fds.h"

struct pmci_kernel_event {
	/* NULL in an idle slot, and in a dummy that only keeps time. */
	struct pmci_counter *counter;
	const struct pmci_event_part *part;
};

struct pmci_kernel_group {
	size_t leader, nkernel_events; /* a range of the plan's kernel events */
	const cpu_set_t *cpus; /* where its PMU is; NULL for everywhere */
	/*
	 * Usually -1. Otherwise the group is a dummy that times a thread on
	 * this CPU, whose type of core lacks the scheduling group's events.
	 */
	int unsupported_cpu;
};

/* What a scheduling group takes up while it is enabled. */
struct pmci_cost {
	uint32_t events, hw_counters, slots;
};

struct pmci_sched_group {
	/* Ranges of the plan's members and kernel groups. */
	size_t first_member, nmembers;
	size_t first_kernel_group, nkernel_groups;
	struct pmci_cost cost;
	bool descendants;
	bool mux;
	bool hardware;     /* it competes for the counters of a PMU */
	bool pinned;       /* in the kernel, which only hardware needs */
	bool by_core_type; /* its kernel groups divide a thread's time */
	bool rotates;      /* by the library */
	bool on, next;     /* in this time slice; in the one being chosen */
	/* Its time slices in this round, and its part of each, summed. */
	uint32_t slices;
	double parts;
	/* For each member, a row with one for each member. */
	struct pmci_step_products *products;
};

struct pmci_plan {
	struct pmci_counter **members; /* the available counters, by group */
	struct pmci_kernel_event *kernel_events;
	struct pmci_kernel_group *kernel_groups;
	struct pmci_sched_group *sched_groups;
	size_t nmembers, nkernel_events, nkernel_groups, nsched_groups;
	size_t kernel_events_capacity, kernel_groups_capacity;

	/* The last kernel events are slots, and are in no kernel group. */
	size_t nslots;
	const struct pmci_counter *slot_model; /* gives them their attributes */

	struct pmci_cost room; /* for the scheduling groups that rotate */
	uint32_t pinned_hw_counters;
	bool rotates;     /* the library rotates some group */
	bool pins;        /* some group is pinned in the kernel */
	bool multiplexes; /* the kernel may rotate some group */
	/* Both are indexed by whether descendants are followed. */
	bool has_groups[2];
	bool switches[2]; /* some counter counts PERF_RECORD_SWITCH */
};

struct pmci_plan_limits {
	uint32_t events; /* at a time; 0 for any number */
	uint32_t slots;  /* for MUX watchpoints; UINT32_MAX if all fit */
	bool
	    library_rotates; /* the core PMU's groups, in place of the kernel */
};

/*
 * Fills a zeroed plan, which points into `counters' and is to be freed even on
 * failure. ENOSPC if what must stay whole cannot.
 */
int pmci_plan_make(struct pmci_plan *plan, struct pmci_counter *counters,
    size_t ncounters, const struct pmci_plan_limits *limits);
void pmci_plan_free(struct pmci_plan *plan);
/* Fails with ENOSPC if the last counter overfills its group or the PMU. */
int pmci_plan_admit(
    struct pmci_counter *counters, size_t ncounters, uint32_t limit);

/* Makes a counter unavailable, for the reason of the last failure. */
int pmci_counter_refuse(struct pmci_counter *counter);
/* Whether the last failure was for want of memory or descriptors. */
bool pmci_failed_for_shortage(void);

#endif
