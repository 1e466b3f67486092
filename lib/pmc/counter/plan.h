/*
 * How a set's events are laid out in the kernel. The same layout is opened at
 * every site: each thread, or each CPU.
 *
 * A team is what takes a turn as one: a group, or a piece of a split one. It
 * has a bundle, which is a kernel group, for each core type or uncore box. A
 * lane is one descriptor of a bundle.
 */
#ifndef PMCI_COUNTER_PLAN_H
#define PMCI_COUNTER_PLAN_H

#include "pmc/counter/event_fds.h"
#include "pmc/event/event.h"

struct pmci_entry {
	struct pmci_event *event; /* NULL if an optional one is unknown here */
	struct pmc_event_info info;
	uint32_t flags; /* PMC_EVENT_*, those of its leader included */
	char *refusal;  /* why it is unavailable, or NULL */
	bool apart;     /* the kernel will not group it with those before */

	bool split;
	bool slotted; /* a watchpoint that borrows a slot for each turn */

	bool opened;  /* at some site */
	bool evicted; /* pinned, and yet it lost its counter */
	struct pmci_tally total;
	struct pmci_tally mark; /* the total at the last interval read */
	/* Of the total's raw count, how much is a guess; likewise marked. */
	uint64_t guessed, guessed_mark;
	struct pmci_slices slices;
};

struct pmci_lane {
	struct pmci_entry
	    *entry; /* NULL in an idle slot, and for times alone */
	const struct pmci_event_part *part;
};

struct pmci_bundle {
	size_t lane, nlanes;
	const cpu_set_t *cpus; /* where its PMU is; NULL for everywhere */
	/*
	 * Else -1. The bundle only times a thread on this CPU, whose type of
	 * core lacks the team's events.
	 */
	int away;
};

/* What a team takes up while it is on. */
struct pmci_cost {
	uint32_t events, counters, slots;
};

struct pmci_team {
	size_t member, nmembers;
	size_t bundle, nbundles;
	struct pmci_cost cost;
	bool descendants;
	bool mux;
	bool pinned;   /* in the kernel, which only hardware needs */
	bool by_type;  /* its bundles share a thread's time between them */
	bool rotates;  /* by the library */
	bool on, next; /* in this turn; in the one being chosen */
};

struct pmci_plan {
	struct pmci_entry **members;
	struct pmci_lane *lanes;
	struct pmci_bundle *bundles;
	struct pmci_team *teams;
	size_t nmembers, nlanes, nbundles, nteams;
	size_t lanes_capacity, bundles_capacity;

	/* The last lanes are slots for watchpoints, and in no bundle. */
	size_t nslots;
	const struct pmci_entry *slot_model;

	struct pmci_cost room; /* for the teams that rotate */
	uint32_t pinned_counters;
	bool rotates;
	bool pins;
	bool multiplexes; /* the kernel may rotate some team */
	bool reaches[2];  /* there are teams without, and with, descendants */
	bool switches[2]; /* and they count switch records */
};

struct pmci_plan_limits {
	uint32_t events; /* at a time; 0 for any number */
	uint32_t slots;  /* for MUX watchpoints; UINT32_MAX if all fit */
	bool own_turns;  /* the library rotates the core PMU, not the kernel */
};

/*
 * Fills a zeroed plan, which points into `entries' and is to be freed even on
 * failure. ENOSPC if what must stay whole cannot.
 */
int pmci_plan_make(struct pmci_plan *plan, struct pmci_entry *entries,
    size_t nentries, const struct pmci_plan_limits *limits);
void pmci_plan_free(struct pmci_plan *plan);
/* Whether the last entry leaves its group and the pinned ones possible. */
int pmci_plan_admit(
    struct pmci_entry *entries, size_t nentries, uint32_t limit);

static inline bool
pmci_entry_is(const struct pmci_entry *entry, enum pmci_pool pool)
{
	return entry->refusal == NULL && entry->event->pool == pool;
}

static inline bool
pmci_entry_counts_records(const struct pmci_entry *entry)
{
	return entry->refusal == NULL && entry->event != NULL &&
	    entry->event->source == PMCI_SOURCE_SWITCH_RECORDS;
}

#endif
