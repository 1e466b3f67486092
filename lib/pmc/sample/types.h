/*
 * A sampler's state, and what its files ask of each other.
 *
 * A group of events that is aimed at a target is an attachment. It has one
 * binding, a kernel group, for each thread and CPU; a binding has one slot for
 * each descriptor. Slots write to streams, which are merged by time.
 *
 * Everything here is used inside the gate, by one thread at a time.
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
#include "pmc/sample/lock.h"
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
	uint64_t missed; /* of `enabled': a CPU was online with no events */
	uint64_t
	    skew; /* by which `enabled' may exceed `running' with no loss */
	/* Time for which its threads ran while it was enabled on no CPU. */
	uint64_t untimed;
	bool evicted; /* a pinned group lost its counters */
	const char
	    *incomplete; /* why part of the target is not in it, or NULL */
};

enum pmci_role {
	PMCI_ROLE_CALLER,
	/* Reports maps, tasks and switches, and measures CPU time. */
	PMCI_ROLE_TRACKER,
	/* Joins a group, to read it at each context switch. */
	PMCI_ROLE_SWITCHER
};

/* Where a process's total at its exit comes from. */
enum pmci_exit_source {
	PMCI_EXITS_NONE,
	PMCI_EXITS_READ,   /* the kernel's counts */
	PMCI_EXITS_SAMPLED /* a sample of each occurrence */
};

struct pmci_sampled {
	enum pmci_role role;
	uint32_t index;           /* or PMC_RECORD_NO_EVENT */
	uint32_t flags;           /* PMC_EVENT_* */
	struct pmci_event *event; /* NULL if it is ours, or did not resolve */
	struct pmc_event_info info;
	char *spec, *notice;
	char *reason; /* why an optional event is unavailable */

	/* What the kernel is asked for. Neither, if it takes no samples. */
	uint64_t period, frequency;
	enum pmci_exit_source exits;
	uint64_t sample_type, read_format;
	uint64_t weight;   /* of a sample that carries none */
	bool weighs_in_ns; /* although it counts ticks */
	bool declared, system, starved;
	bool opened;    /* on some target, so it is never left out */
	bool in_attach; /* `opened' or `reason' was set by the attach under way
			 */

	uint64_t samples;
	uint64_t weight_sum, max_weight; /* of those samples */
	bool weights_noticed;
	struct pmci_total retired; /* by slots that are closed */
	struct pmci_total base;    /* at the last reset */
	struct pmci_total total;   /* as last gathered, less the base */
};

struct pmci_group {
	size_t first, count; /* in the sampler's events */
	uint32_t flags;      /* the leader's, and any member's *_COUNTS */
	bool attached;       /* so takes no more members */
	bool no_inherit;     /* this kernel cannot read it in new threads */
};

enum pmci_stream_kind {
	PMCI_STREAM_CPU,   /* shared by most slots on a CPU */
	PMCI_STREAM_TRACE, /* one tracer's on a CPU, with an AUX area */
	PMCI_STREAM_EXITS  /* one slot's counts of exiting threads */
};

struct pmci_stream {
	struct pmci_ring ring;
	enum pmci_stream_kind kind;
	int fd, cpu;
	struct pmci_sampled *event; /* NULL if shared */
	uint64_t next_time;         /* of the record at the tail */
	uint16_t next_size;
	uint64_t released; /* the tail that the kernel knows */

	/* Losses: by the kernel's records, by its counters, and passed on. */
	uint64_t lost_noted, lost_counted, lost_retired, lost_told;
	uint64_t full_at; /* the head, when the ring was last seen full */
	/* Side-band records may be missing from this position on; or 0. */
	uint64_t tight_at;

	/* The last report from a tracker, to tell its echoes from others. */
	uint64_t echo_hash, echo_id;

	/* Snapshots: bytes delivered, and a hash of the last of them. */
	uint64_t snapshot_offset, snapshot_hash;
};

struct pmci_slot {
	int fd;
	uint32_t place; /* in the sampler's slots */
	uint64_t id;
	struct pmci_sampled *event;
	struct pmci_binding *binding;
	struct pmci_stream *stream; /* NULL until it is routed */
	uint64_t inherited;         /* counted by threads that have exited */
	uint64_t lost_seen;         /* a tracker's losses that were acted on */
	bool tallied;               /* its own thread's count has been taken */
};

struct pmci_binding {
	struct pmci_binding *next; /* those of one thread are neighbours */
	struct pmci_attachment *attachment;
	pid_t pid, tid; /* -1 on a CPU or cgroup */
	int cpu;
	/* Only a thread's first in the list may have one: see
	 * pmci_timer_open(). */
	int timer_fd;
	size_t nslots;
	struct pmci_slot slots[];
};

enum { PMCI_TRACKER_GROUP = -1 };

struct pmci_attachment {
	struct pmci_target
	    target; /* first, so that it leads to the attachment */
	struct pmci_attachment *next;
	int group; /* or PMCI_TRACKER_GROUP */
	bool descendants;
	bool announced;
	bool incomplete; /* threads that started during the attach may be missed
			  */
	cpu_set_t
	    left_out; /* CPUs that were absent, or refused while offline */
	struct pmci_binding *bindings;
};

struct pmci_cpu {
	struct pmci_stream *stream;
	struct pmci_cpu_watch watch;
	/* It has been offline, and its events are yet to be opened again. */
	bool offline;
	bool told_left_out;
	uint64_t seen_at;   /* its time is accounted for up to here */
	uint64_t missed_ns; /* since it came back, for the notice */
};

/* The recovery from lost side-band records: see resync.h. */
struct pmci_resync {
	uint64_t
	    lost_until; /* none was lost after this time; 0 if none at all */
	bool maps_due;  /* some stale process has yet to be read */
	uint64_t maps_next;       /* the earliest time for that */
	bool exits_due;           /* threads may have exited unreported */
	uint64_t losses, unnamed; /* since the last notice */
};

struct pmc_sampler {
	struct pmci_gate gate;
	struct pmc_sampler_opts opts;
	int epoll_fd, timer_fd;
	bool has_thread;
	pthread_t thread;

	struct pmci_sampled **events;
	size_t nevents, events_capacity;
	struct pmci_group *groups;
	size_t ngroups, groups_capacity;
	struct pmci_sampled task_tracker, cpu_tracker, switcher;
	/* Reports maps and tasks for a tracker that has other records to lose.
	 */
	struct pmci_sampled map_tracker;
	bool kernel_counts_losses;
	uint32_t max_stack;

	struct pmci_attachment *attachments;
	bool ever_attached;
	struct pmci_slot **slots;
	size_t nslots, slots_capacity;
	struct table slot_by_id;

	cpu_set_t present;
	struct pmci_cpu *cpus;
	int ncpus;
	struct pmci_stream **streams, **heap;
	size_t nstreams, streams_capacity, heap_capacity;

	struct task_table processes; /* of struct pmci_process */
	struct pmci_resync resync;
	struct pmci_counts *counts; /* NULL until one is wanted */
	char **notices;             /* not yet delivered */
	size_t nnotices, notices_capacity;

	bool begun, running, kernel_described;
	bool stop_wanted, snapshot_wanted;
	bool released;
	int failure; /* the callback's errno; it is called no more */
	int64_t
	    clock_offset;  /* of our time namespace from the kernel's clock */
	uint64_t latest;   /* no later record has an earlier time */
	uint64_t reset_at; /* what was measured before is dropped */
	uint64_t started_at, wall_ns, times_due, hotplug_due;
	uint64_t delivered;
	struct pmc_sampler_stats stats;

	/* Each has room for the longest record. */
	uint64_t *joined, *chain, *values, *reading;
};

/* Delivers at once all that the rings hold. It enters the gate itself. */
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
pmci_takes_samples(const struct pmci_sampled *e)
{
	return e->reason == NULL && e->exits == PMCI_EXITS_NONE &&
	    (e->period != 0 || e->frequency != 0);
}

static inline bool
pmci_wants_context(const struct pmc_sampler *s)
{
	return (s->opts.flags & PMC_SAMPLER_CONTEXT) != 0;
}

static inline struct pmci_slot *
pmci_slot_find(const struct pmc_sampler *s, uint64_t id)
{
	const uint32_t place = table_get(&s->slot_by_id, id);

	return place != TABLE_NONE ? s->slots[place] : NULL;
}

#endif
