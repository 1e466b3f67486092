/*
 * What happened when: the optional part of a profile. Times are nanoseconds
 * since profile.start_wall_ns, and a stretch excludes its end. Merged
 * recordings are lined up by wall clock, from the earliest. The profile's
 * filters apply here too: what they leave out is absent, or cut to the range.
 */
#ifndef ANALYSIS_PROFILE_TIMELINE_H
#define ANALYSIS_PROFILE_TIMELINE_H

#include "analysis/profile/profile.h"
#include "analysis/profile/sample_track.h"

#define TIMELINE_SAMPLE_TRUNCATED 0x1u
#define TIMELINE_SAMPLE_OVERFLOWED 0x2u
#define TIMELINE_SAMPLE_AT_MAX_STACK 0x80u

/* A sample of off-CPU time stands for the `weight' ns before its time. */
struct timeline_sample {
	uint64_t time_ns, weight;
	uint32_t entry; /* of the profile: its event, thread and stack */
	uint32_t task;
	int32_t cpu; /* -1 if unknown */
	uint16_t flags, dubious_frames;
};

enum task_state {
	TASK_RUNNING,
	TASK_RUNNABLE, /* preempted, or woken and not yet on a CPU */
	TASK_BLOCKED,  /* until it is woken; with no wakeups, until it runs */
	TASK_UNKNOWN,  /* records were lost, or recording was paused */
	TASK_STATES
};

static inline const char *
task_state_name(unsigned state)
{
	static const char *const names[TASK_STATES] = { "running", "runnable",
		"blocked", "unknown" };

	return names[state];
}

/* Whether sums by state leave at most 2% of the running time in doubt. */
static inline bool
running_time_is_sure(const uint64_t state_ns[TASK_STATES])
{
	return state_ns[TASK_UNKNOWN] <= state_ns[TASK_RUNNING] / 50;
}

#define TIMELINE_TASK_FORKED 0x1u /* otherwise it is older than `start_ns' */
#define TIMELINE_TASK_EXITED 0x2u /* otherwise it outlived `end_ns' */
/* Not recorded, or filtered out: it is here only as a parent or a waker. */
#define TIMELINE_TASK_OUTSIDE 0x4u
/* It spent nearly all of the recording in one wait, whatever the range. */
#define TIMELINE_TASK_IDLE 0x8u
#define TIMELINE_TASK_ARGV_CUT 0x10u /* it had more than `argv' holds */

/*
 * One thread, from its birth to its exit, whatever it execs or is called. Its
 * index is its identity: a tid that is used again is another task.
 */
struct timeline_task {
	int32_t pid, tid;
	uint32_t process; /* the task whose tid is `pid'; may be this one */
	uint32_t parent;  /* the earlier task that forked it, or PROFILE_NONE */
	uint32_t flags;   /* TIMELINE_TASK_* */
	uint32_t argc;
	const char *const *argv; /* of a process's last exec; NULL if unknown */
	const char *name;        /* its last; never NULL */
	uint64_t start_ns, end_ns;
	/* From switches, else from a clock's samples; or PMC_TIME_UNKNOWN. */
	uint64_t cpu_ns;
	uint64_t state_ns[TASK_STATES]; /* the sums of its intervals */
	/* Unpack it from profile.start_wall_ns. */
	struct sample_track track;
};

/* The waker is an interrupt, such as a timer's; `waker' is PROFILE_NONE. */
#define TIMELINE_WOKEN_BY_INTERRUPT 0x1u
/* The state began before `start_ns', or went on after `end_ns'. */
#define TIMELINE_CUT_AT_START 0x2u
#define TIMELINE_CUT_AT_END 0x4u
/* With `by_region': it began in the region that the filter names. */
#define TIMELINE_IN_REGION 0x8u

/*
 * If a task has intervals, they cover its life, with no gap or overlap. Stacks
 * are leaves among profile.nodes. An index that is unknown is PROFILE_NONE.
 */
struct timeline_interval {
	uint64_t start_ns, end_ns;
	uint64_t lock; /* the address of the futex that blocked it, or 0 */
	uint32_t task;
	uint32_t stack;              /* where it left the CPU */
	uint32_t waker, waker_stack; /* who ended a TASK_BLOCKED interval */
	int32_t cpu;                 /* of TASK_RUNNING; otherwise -1 */
	uint16_t state;              /* enum task_state */
	uint16_t flags;              /* TIMELINE_WOKEN_*, TIMELINE_CUT_* */
};

static inline bool
interval_is_cut(const struct timeline_interval *interval)
{
	return (interval->flags &
		   (TIMELINE_CUT_AT_START | TIMELINE_CUT_AT_END)) != 0;
}

enum mark_kind {
	MARK_LOST,      /* `count' records, somewhere in the stretch */
	MARK_THROTTLED, /* the kernel paused sampling, `count' times */
	MARK_TRACE_GAP, /* `count' gaps in a trace */
	MARK_PAUSE,     /* nothing was being recorded */
	MARK_EXEC,      /* `task' began to run the program `name' */
	MARK_REGION /* `task' was in the region `name', inside `depth' more */
};

/* An instant has equal times. */
struct timeline_mark {
	uint64_t start_ns, end_ns;
	uint64_t count;
	const char *name; /* or NULL */
	uint32_t kind;    /* enum mark_kind */
	uint32_t task;    /* or PROFILE_NONE */
	int32_t cpu;      /* or -1 */
	uint32_t depth;
};

struct timeline {
	uint64_t start_ns,
	    end_ns;        /* the first is 0 unless a range was chosen */
	bool has_switches; /* without them there are no intervals */
	bool has_wakeups; /* without them, only preemption counts as runnable */
	bool by_region; /* which chooses samples, but leaves intervals whole */
	bool has_wait_stacks,
	    has_futexes; /* in the recording, if not the range */

	/* By time. With the builder's `tracks_only' there are none. */
	struct timeline_sample *samples;
	struct timeline_task *tasks;         /* as they were first seen */
	struct timeline_interval *intervals; /* by task, then by time */
	struct timeline_mark *marks;         /* by start, the longer first */
	size_t nsamples, ntasks, nintervals, nmarks;
};

/* The time that all tasks spent in a state. */
uint64_t timeline_state_time(
    const struct timeline *timeline, enum task_state state);

/*
 * The running time of a task in a stretch, or of all if it is PROFILE_NONE.
 * Only switches tell; otherwise it is PMC_TIME_UNKNOWN.
 */
uint64_t timeline_cpu_time(const struct timeline *timeline, uint64_t from_ns,
    uint64_t to_ns, uint32_t task);

/*
 * Makes `part' the profile of a stretch of time, with its own entries, event
 * totals and quality, and no timeline. With a `task' other than PROFILE_NONE it
 * has only that task's samples. It shares the rest with `whole', which must
 * have a timeline and outlive it. After a failure there is nothing to free.
 */
int profile_select(struct profile *part, const struct profile *whole,
    uint64_t from_ns, uint64_t to_ns, uint32_t task);
void profile_selection_free(struct profile *part);

#endif
