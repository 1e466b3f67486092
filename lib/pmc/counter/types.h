/*
 * A set of counters, as its parts see it. Functions that take a set expect its
 * lock to be held, unless they say otherwise.
 */
#ifndef PMCI_COUNTER_TYPES_H
#define PMCI_COUNTER_TYPES_H

#include <pthread.h>

#include "pmc/counter/counter.h"

#include "pmc/counter/plan.h"
#include "pmc/kernel/ring.h"
#include "pmc/target/reservation.h"

/* A thread with all that inherit from it, or a CPU. */
struct pmci_site {
	pid_t pid, tid; /* tid is -1 on a CPU, or the cgroup's descriptor */
	int cpu;        /* -1 on a thread */
	bool cgroup;
	bool descendants; /* a thread has a site for each kind of team */
	bool inherits;
	/*
	 * A thread that is being made as its events are enabled stays off for
	 * good, with all its heirs. So they go on once, while the attach can
	 * still vouch for them, and stopping only sets their counts aside.
	 */
	bool stays_on;
	bool waiting; /* for its exec */
	bool evicted; /* a pinned team has lost its counters here */
	int error;    /* of the last switch that failed */

	struct pmci_cell *cells; /* by lane */
	size_t ncells;
	struct pmci_tally *times; /* by team: what has been credited */
	/* Always on, since a team that is off has no enabled time. */
	struct pmci_cell clock;

	int *feeds; /* by CPU: events that write to the journal */
	size_t nfeeds;
	struct pmci_pulse *pulse;   /* on a CPU */
	struct pmci_family *family; /* for counts by thread */
};

struct pmci_set_attachment {
	struct pmci_target target; /* first, so that one pointer is both */
	struct pmci_set_attachment *next;
	const char *incomplete; /* why it is counted only in part, or NULL */
	struct pmci_reservation reservation;
	struct pmci_site *sites;
	size_t nsites, capacity;
};

struct pmci_direct_event {
	const struct perf_event_mmap_page *page;
	struct pmci_tally bias; /* the kernel's figures less the set's */
};

/* What reads with no system call need. They take no lock. */
struct pmci_direct {
	void *reader; /* the thread that may make them now, or NULL */
	size_t count;
	struct pmci_direct_event *events;
	void *owner;
	struct pmci_ring *maps;
};

struct pmci_rotation {
	size_t cursor;     /* the team that is next to get a turn */
	uint64_t slice;    /* of this round's turns */
	uint64_t due;      /* when this turn ends */
	uint64_t began;    /* when the set started, or its target called exec */
	uint64_t effort;   /* of a change of turn, smoothed */
	uint64_t progress; /* enabled time, when the round began */
	uint64_t busy;     /* when that last grew */
	uint64_t random;
	bool awaited; /* an exec, at the last step */
};

struct pmci_monitor {
	bool exists, quit;
	pthread_t thread;
	int wake, epoll; /* -1 until needed */
	uint64_t period, due;
};

/* A CPU came online unnoticed. Kept, as readings point to the text. */
struct pmci_cpu_gap {
	struct pmci_cpu_gap *earlier;
	uint64_t count, total_ns; /* with the earlier ones */
	char reason[104];
};

struct pmc_counters {
	struct pmci_direct direct;
	pthread_mutex_t lock;
	struct pmc_counters *next, **link;
	struct pmc_counters_opts opts;
	bool forked; /* this is a child's copy: no monitor, no mappings */
	bool attached, started, running;

	struct pmci_entry *entries;
	size_t nentries, capacity;
	struct pmci_plan_limits limits;
	struct pmci_plan plan; /* fixed once attached */
	struct pmci_set_attachment *attachments;
	struct pmci_site
	    *lone; /* if its one read gives the whole set as it is */

	/* Why some target is counted only in part, or NULL. */
	const char *incomplete;
	bool needs_whole_targets;  /* such a target is refused instead */
	struct pmci_cpu_gap *gaps; /* the latest first */

	struct pmci_rotation rotation;
	struct pmci_monitor monitor;
	struct pmci_journal *journals[2]; /* without and with descendants */
	struct pmci_census *censuses[2];  /* likewise */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `site' is declared. */
#define PMCI_EACH_SITE(site, set)                                         \
	for (struct pmci_set_attachment *each_ = (set)->attachments;      \
	     each_ != NULL; each_ = each_->next)                          \
		for (struct pmci_site *site = each_->sites;               \
		     site != NULL && site < each_->sites + each_->nsites; \
		     site++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes the lock, or fails if there is no set. */
int pmci_set_enter(const struct pmc_counters *set);
/* Drops the lock and returns `rc'. After a failure, restores its errno. */
int pmci_set_leave(const struct pmc_counters *set, int rc);
/* Makes an entry unavailable, for the reason of the last failure. */
int pmci_entry_refuse(struct pmci_entry *entry);
/* Whether the last failure was for want of memory or descriptors. */
bool pmci_failed_for_shortage(void);

#endif
