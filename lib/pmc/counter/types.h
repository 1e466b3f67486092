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
struct pmci_instance {
	pid_t pid, tid; /* tid is -1 on a CPU, or the cgroup's descriptor */
	int cpu;        /* -1 on a thread */
	bool cgroup;
	bool descendants; /* a thread has an instance for each kind of
			     scheduling group */
	bool inherits;
	/*
	 * A thread that is being made as its events are enabled stays off for
	 * good, with all its inheritors. So they go on once, while the attach
	 * can still vouch for them, and stopping only sets their counts aside.
	 */
	bool stays_enabled;
	bool awaits_exec; /* for its exec */
	bool evicted; /* a pinned scheduling group has lost its counters here */
	int error;    /* of the last switch that failed */

	struct pmci_event_fds *events; /* by kernel event */
	size_t nevents;
	struct pmci_raw_count
	    *times; /* by scheduling group: what has been credited */
	/* Always on, since a scheduling group that is off has no enabled time.
	 */
	struct pmci_event_fds clock;

	int *switch_fds; /* by CPU: events that write to the journal */
	size_t nswitch_fds;
	struct pmci_pulse *pulse;      /* on a CPU */
	struct pmci_thread_tree *tree; /* for counts by thread */
};

struct pmci_set_attachment {
	struct pmci_target target; /* first, so that one pointer is both */
	struct pmci_set_attachment *next;
	const char *incomplete; /* why it is counted only in part, or NULL */
	struct pmci_reservation reservation;
	struct pmci_instance *instances;
	size_t ninstances, capacity;
};

struct pmci_user_read_event {
	const struct perf_event_mmap_page *page;
	struct pmci_raw_count offset; /* the kernel's counts less the set's */
};

/* What reads with no system call need. They take no lock. */
struct pmci_user_read {
	void *reader; /* the thread that may make them now, or NULL */
	size_t count;
	struct pmci_user_read_event *events;
	void *owner;
	struct pmci_ring *maps;
};

struct pmci_rotation {
	size_t
	    cursor; /* the scheduling group that is next to get a time slice */
	uint64_t slice;    /* of this round's time slices */
	uint64_t due;      /* when this time slice ends */
	uint64_t began;    /* when the set started, or its target called exec */
	uint64_t overhead; /* of a change of time slice, smoothed */
	uint64_t progress; /* enabled time, when the round began */
	uint64_t busy;     /* when that last grew */
	uint64_t random;
	bool awaited; /* an exec, at the last step */
};

struct pmci_mux_thread {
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
	struct pmci_user_read user_read;
	pthread_mutex_t lock;
	struct pmc_counters *next, **link;
	struct pmc_counters_opts opts;
	bool forked; /* this is a child's copy: no multiplexing thread, no
			mappings */
	bool attached, started, running;

	struct pmci_counter *counters;
	size_t ncounters, capacity;
	struct pmci_plan_limits limits;
	struct pmci_plan plan; /* fixed once attached */
	struct pmci_set_attachment *attachments;
	struct pmci_instance
	    *single_group; /* if its one read gives the whole set as it is */

	/* Why some target is counted only in part, or NULL. */
	const char *incomplete;
	bool needs_whole_targets;  /* such a target is refused instead */
	struct pmci_cpu_gap *gaps; /* the latest first */

	struct pmci_rotation rotation;
	struct pmci_mux_thread mux_thread;
	struct pmci_switch_count
	    *switch_counts[2]; /* without and with descendants */
	struct pmci_thread_table *thread_tables[2]; /* likewise */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `instance' is declared. */
#define PMCI_EACH_INSTANCE(instance, set)                               \
	for (struct pmci_set_attachment *each_ = (set)->attachments;    \
	     each_ != NULL; each_ = each_->next)                        \
		for (struct pmci_instance *instance = each_->instances; \
		     instance != NULL &&                                \
		     instance < each_->instances + each_->ninstances;   \
		     instance++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Takes the lock, or fails if there is no set. */
int pmci_set_enter(const struct pmc_counters *set);
/* Drops the lock and returns `rc'. After a failure, restores its errno. */
int pmci_set_leave(const struct pmc_counters *set, int rc);
/* Makes a counter unavailable, for the reason of the last failure. */
int pmci_counter_refuse(struct pmci_counter *counter);
/* Whether the last failure was for want of memory or descriptors. */
bool pmci_failed_for_shortage(void);

#endif
