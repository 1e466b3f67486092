/*
 * A sampler's state.
 *
 * A group of events that is attached to a target is an attachment. It has one
 * kernel group for each thread and CPU, with one event fd for each member. The
 * event fds write to rings, whose records are merged by time. The sampler adds
 * side-band events of its own, in attachments of their own.
 *
 * Everything here is used under the sampler's lock.
 */
#ifndef PMCI_SAMPLE_TYPES_H
#define PMCI_SAMPLE_TYPES_H

#include <libpmc/sampler.h>
#include <stdbool.h>

#include "base/macros.h"
#include "base/table.h"
#include "pmc/event/event.h"
#include "pmc/kernel/cpu_watch.h"
#include "pmc/kernel/ring.h"
#include "pmc/sample/fair_lock.h"
#include "pmc/sample/processes.h"
#include "pmc/target/target.h"

#define PMCI_COUNTS_FLAGS (PMC_EVENT_EXIT_COUNTS | PMC_EVENT_SWITCH_COUNTS)

/* Every record has these, so its time and its id are in known places. */
#define PMCI_COMMON_FIELDS                                           \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | \
	    PERF_SAMPLE_TIME)
/* The sample_id that then ends any record but a sample: task, time and id. */
#define PMCI_SAMPLE_ID_BYTES 24u

struct pmci_total {
	uint64_t value, enabled, running, lost;
	/* The part of `enabled' in which a CPU was online with no events. */
	uint64_t missed;
	/* By how much `enabled' may exceed `running' with no loss. */
	uint64_t skew;
	/* Time for which its threads ran while it was enabled on no CPU. */
	uint64_t untimed;
	bool evicted; /* a pinned group lost its counters */
		      /* Why part of the target is not in it, or NULL. */
	const char *incomplete;
};

enum pmci_role {
	PMCI_ROLE_CALLER,
	/* Reports maps, tasks and switches, and measures CPU time. */
	PMCI_ROLE_SIDEBAND,
	/* Joins a group, to read it at each context switch. */
	PMCI_ROLE_SWITCH
};

/* Where a process's total at its exit comes from. */
enum pmci_exit_source {
	PMCI_EXITS_NONE,
	PMCI_EXITS_READ,   /* the kernel's counts */
	PMCI_EXITS_SAMPLED /* a sample of each occurrence */
};

struct pmci_sampler_event {
	enum pmci_role role;
	uint32_t index;           /* or PMC_RECORD_NO_EVENT */
	uint32_t flags;           /* PMC_EVENT_* */
	struct pmci_event *event; /* NULL if it is ours, or did not resolve */
	struct pmc_event_info info;
	char *spec, *notice;
	char *format; /* of its samples' raw data, or NULL */
	char *reason; /* why an optional event is unavailable */

	/* What the kernel is asked for. Neither, if it takes no samples. */
	uint64_t period, frequency;
	enum pmci_exit_source exits;
	uint64_t sample_type, read_format;
	uint64_t weight;   /* of a sample that carries none */
	bool weighs_in_ns; /* although it counts ticks */
	bool declared;     /* its EVENT record has been delivered */
	bool system;       /* it is attached to a CPU or cgroup */
	bool starvation_noticed;
	bool opened; /* on some target, so it is never left out */
		     /* `opened' or `reason' was set by the attach under way. */
	bool in_attach;

	uint64_t samples;
	uint64_t weight_sum, max_weight; /* of those samples */
	bool weights_noticed;
	struct pmci_total retired; /* by event fds that are closed */
	struct pmci_total base;    /* at the last reset */
	struct pmci_total total;   /* as last gathered, less the base */
};

/* A leader and its members, as the caller added them. */
struct pmci_event_group {
	size_t first, count; /* in the sampler's events */
	uint32_t flags;      /* the leader's, and any member's *_COUNTS */
	bool attached;       /* so takes no more members */
	bool no_inherit;     /* this kernel cannot read it in new threads */
};

enum pmci_ring_kind {
	PMCI_RING_CPU,   /* shared by most event fds on a CPU */
	PMCI_RING_TRACE, /* one tracer's on a CPU, with an AUX area */
	PMCI_RING_EXITS  /* one event fd's counts of exiting threads */
};

struct pmci_sampler_ring {
	struct pmci_ring buffer;
	enum pmci_ring_kind kind;
	int fd, cpu;
	struct pmci_sampler_event *event; /* NULL if shared */
	uint64_t next_time;               /* of the record at the tail */
	uint16_t next_size;
	size_t next_id_at; /* the offset of its event id */
	uint64_t released; /* the tail that the kernel knows */

	/* Records lost: by PERF_RECORD_LOST, by PERF_FORMAT_LOST (of all event
	 * fds, and of closed ones), and delivered as LOST. */
	uint64_t lost_recorded, lost_counted, lost_retired, lost_delivered;
	uint64_t full_at; /* the head, when the ring was last seen full */
	/* Side-band records may be missing from this position on; or 0. */
	uint64_t nearly_full_at;

	/* The last side-band record's hash, and its event: to drop duplicates.
	 */
	uint64_t last_hash, last_id;

	/* Snapshots: bytes delivered, and a hash of the last of them. */
	uint64_t snapshot_offset, snapshot_hash;
};

struct pmci_event_fd {
	int fd;
	uint32_t index; /* in the sampler's event fds */
	uint64_t id;
	struct pmci_sampler_event *event;
	struct pmci_sampler_group *kernel_group;
	struct pmci_sampler_ring *ring; /* NULL until it is given one */
	uint64_t inherited; /* counted by threads that have exited */
	uint64_t lost_seen; /* a side-band event's losses that were acted on */
	bool own_count_taken; /* its own thread's count has been taken */
};

/* The kernel group of one attachment, thread and CPU. */
struct pmci_sampler_group {
	struct pmci_sampler_group
	    *next; /* those of one thread are neighbours */
	struct pmci_attachment *attachment;
	pid_t pid, tid; /* -1 on a CPU or cgroup */
	int cpu;
	/* Only a thread's first in the list may have one: see
	 * pmci_timer_open(). */
	int timer_fd;
	size_t nfds;
	struct pmci_event_fd fds[];
};

enum { PMCI_SIDEBAND_GROUP = -1 };

struct pmci_attachment {
	struct pmci_target
	    target; /* first, so that it leads to the attachment */
	struct pmci_attachment *next;
	int group; /* or PMCI_TRACKER_GROUP */
	bool descendants;
	bool announced; /* its ATTACH records have been delivered */
	/* Threads that started during the attach may be missed. */
	bool incomplete;
	/* CPUs that were absent, or refused while offline. */
	cpu_set_t left_out;
	struct pmci_sampler_group *kernel_groups;
};

struct pmci_cpu {
	struct pmci_sampler_ring *ring;
	struct pmci_cpu_watch watch;
	/* It has been offline, and its events are yet to be opened again. */
	bool offline;
	bool left_out_noticed;
	uint64_t seen_at;   /* its time is accounted for up to here */
	uint64_t missed_ns; /* since it came back, for the notice */
};

/* The recovery from lost side-band records: see resync.h. */
struct pmci_resync {
	/* None was lost after this time; 0 if none was lost at all. */
	uint64_t lost_until;
	bool maps_due;            /* some stale process has yet to be read */
	uint64_t maps_next;       /* the earliest time for that */
	bool exits_due;           /* threads may have exited unreported */
	uint64_t losses, unnamed; /* since the last notice */
};

struct pmc_sampler {
	struct pmci_fair_lock lock;
	struct pmc_sampler_opts opts;
	int epoll_fd, timer_fd;
	bool has_thread;
	pthread_t thread;

	struct pmci_sampler_event **events;
	size_t nevents, events_capacity;
	struct pmci_event_group *groups;
	size_t ngroups, groups_capacity;
	struct pmci_sampler_event task_sideband, cpu_sideband, switch_event;
	/* Reports maps and tasks where a side-band event has other records to
	 * lose. */
	struct pmci_sampler_event map_sideband;
	bool data_maps; /* some event has data addresses */
	bool kernel_counts_losses;
	uint32_t max_stack;

	struct pmci_attachment *attachments;
	bool ever_attached;
	struct pmci_event_fd **fds;
	size_t nfds, fds_capacity;
	struct table fd_by_id;

	cpu_set_t present;
	struct pmci_cpu *cpus;
	int ncpus;
	struct pmci_sampler_ring **rings, **heap;
	size_t nrings, rings_capacity, heap_capacity;

	struct task_table processes; /* of struct pmci_process */
	struct pmci_resync resync;
	struct pmci_counts *counts; /* NULL until one is wanted */
	char **notices;             /* not yet delivered */
	size_t nnotices, notices_capacity;

	bool begun, running, kernel_maps_delivered;
	bool stop_wanted, snapshot_wanted;
	bool released;
	int failure; /* the callback's errno; it is called no more */
	/* The offset of our time namespace from the kernel's clock. */
	int64_t clock_offset;
	uint64_t latest;   /* no later record has an earlier time */
	uint64_t reset_at; /* what was measured before is dropped */
	uint64_t started_at, stopped_at, wall_ns, times_due, hotplug_due;
	uint64_t delivered;
	struct pmc_sampler_stats stats;

	/* Scratch space, each with room for the longest record. */
	uint64_t *joined, *chain, *values, *reading;
	struct pmc_branch *branches; /* NULL until a sample has details */
};

/* Delivers at once all that the rings hold. It takes the lock itself. */
static inline int
pmci_sampler_flush(struct pmc_sampler *s)
{
	return pmc_sampler_poll(s, 0);
}

static inline bool
pmci_is_system(const struct pmci_attachment *a)
{
	return a->target.kind == PMC_TARGET_CPU ||
	    a->target.kind == PMC_TARGET_CGROUP;
}

static inline bool
pmci_inherits(const struct pmci_attachment *a)
{
	return a->target.kind == PMC_TARGET_PROCESS || a->descendants;
}

static inline bool
pmci_takes_samples(const struct pmci_sampler_event *e)
{
	return e->reason == NULL && e->exits == PMCI_EXITS_NONE &&
	    (e->period != 0 || e->frequency != 0);
}

static inline bool
pmci_wants_context(const struct pmc_sampler *s)
{
	return (s->opts.flags & PMC_SAMPLER_CONTEXT) != 0;
}

static inline struct pmci_event_fd *
pmci_event_fd_find(const struct pmc_sampler *s, uint64_t id)
{
	const uint32_t index = table_get(&s->fd_by_id, id);

	return index != TABLE_NONE ? s->fds[index] : NULL;
}

#endif
