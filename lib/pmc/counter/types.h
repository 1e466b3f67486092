/*
 * The types of a set of counters. A function that takes a set expects its lock
 * to be held, unless it says otherwise.
 */
#ifndef PMCI_COUNTER_TYPES_H
#define PMCI_COUNTER_TYPES_H

#include <libpmc/counters.h>
#include <pthread.h>

#include "pmc/counter/plan.h"
#include "pmc/kernel/cpu_watch.h"
#include "pmc/kernel/ring.h"
#include "pmc/target/reservation.h"

struct pmci_hotplug {
	struct pmci_cpu_watch watch;
	/* Enabled time by elapsed time, before the CPU last went offline. */
	double load;
	bool refused; /* the CPU is online, but its events would not open */
};

/*
 * The plan, opened on one CPU, or on one thread and those that inherit from it.
 * A thread has two if some groups follow descendants and others do not.
 */
struct pmci_instance {
	pid_t pid, tid; /* tid is -1 on a CPU, or the cgroup's descriptor */
	int cpu;        /* -1 on a thread */
	bool cgroup;
	bool descendants; /* child processes inherit its events */
	bool inherits;    /* new threads do */
	/*
	 * PERF_EVENT_IOC_ENABLE races with clone(2), and a thread that misses
	 * it hands the disabled state down. So inherited events are enabled
	 * once, during the attach, and what they count while stopped is
	 * discarded.
	 */
	bool stays_enabled;
	bool awaits_exec;
	bool evicted; /* a pinned group has lost its hardware counters here */
	int error;    /* of the last enable or disable that failed */

	/* One for each of the plan's kernel events; NULL on an offline CPU. */
	struct pmci_event_fds *events;
	size_t nevents;
	/* The times of each scheduling group that are in the totals already. */
	struct pmci_raw_count *times;
	/* A dummy that is never rotated: a disabled group has no enabled time.
	 */
	struct pmci_event_fds clock;

	int *switch_fds; /* by CPU: events that record context switches */
	size_t nswitch_fds;
	struct pmci_hotplug hotplug;   /* on a CPU */
	struct pmci_thread_tree *tree; /* if counts are kept by thread */
};

/* A set's events on one target. */
struct pmci_set_attachment {
	struct pmci_target target; /* first, so that one pointer is both */
	struct pmci_set_attachment *next;
	const char *incomplete; /* why it is counted only in part, or NULL */
	struct pmci_reservation reservation;
	struct pmci_instance *instances;
	size_t ninstances, capacity;
	bool races; /* new threads may inherit its events as they are enabled */
};

struct pmci_user_read_event {
	const struct perf_event_mmap_page *page;
	struct pmci_raw_count offset; /* the kernel's values less the set's */
};

/* What reads with no system call need. They take no lock. */
struct pmci_user_read {
	/* The thread pointer of the thread that may read now, or NULL. */
	void *reader;
	size_t count;
	struct pmci_user_read_event *events;
	void *owner; /* becomes the reader while the set runs */
	struct pmci_ring *maps;
};

/* The library's own multiplexing. In a round, each group has a time slice. */
struct pmci_rotation {
	size_t cursor;     /* the scheduling group that is next in line */
	uint64_t slice;    /* the length of this round's time slices */
	uint64_t due;      /* when this time slice ends */
	uint64_t began;    /* when the set started, or its target called exec */
	uint64_t overhead; /* the time that one rotation takes, smoothed */
	uint64_t changing; /* the sum of that over this round */
	uint64_t quickest; /* the least that one took in it; 0 before any */
	uint64_t progress; /* enabled time, when the round began */
	uint64_t busy;     /* when `progress' last grew */
	uint64_t random;
	bool awaited; /* the last step was waiting for an exec */
};

struct pmci_mux_thread {
	bool exists, quit;
	pthread_t thread;
	int wake, epoll;      /* -1 until needed */
	uint64_t period, due; /* of reads while the kernel multiplexes */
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
	bool forked; /* this is a child's copy, with no thread or mappings */
	bool attached, started, running;

	struct pmci_counter *counters;
	size_t ncounters, capacity;
	struct pmci_plan_limits limits;
	struct pmci_plan plan; /* fixed once attached */
	struct pmci_set_attachment *attachments;
	/* The only instance, if one read(2) gives the whole set; else NULL. */
	struct pmci_instance *single_group;

	/* Why some target is counted only in part, or NULL. */
	const char *incomplete;
	bool needs_whole_targets;  /* such a target is refused instead */
	struct pmci_cpu_gap *gaps; /* the latest first */

	struct pmci_rotation rotation;
	struct pmci_mux_thread mux_thread;
	/* Both are indexed by whether descendants are followed. */
	struct pmci_switch_count *switch_counts[2];
	struct pmci_thread_table *thread_tables[2];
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

static inline bool
pmci_is_per_thread(const struct pmc_counters *set)
{
	return (set->opts.flags & PMC_COUNTERS_PER_THREAD) != 0;
}

/* Whether an instance's events have a copy for each CPU. */
static inline bool
pmci_instance_has_copies(
    const struct pmc_counters *set, const struct pmci_instance *instance)
{
	return instance->inherits && pmci_is_per_thread(set);
}

#endif
