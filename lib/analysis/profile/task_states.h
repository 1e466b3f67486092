/*
 * Divides the lives of tasks into intervals, from their context switches and
 * wakeups. Where those do not fit together, the state is TASK_UNKNOWN. Tasks
 * are numbered from 0, as they begin. A call that returns false is out of
 * memory.
 */
#ifndef ANALYSIS_PROFILE_TASK_STATES_H
#define ANALYSIS_PROFILE_TASK_STATES_H

#include "analysis/profile/timeline.h"

struct stretch {
	uint64_t start_ns, end_ns;
};

/* What ended a wait: as in struct timeline_interval. */
struct waker {
	uint32_t task, stack;
	uint16_t flags;
};

/* A zeroed struct is empty. */
struct task_states {
	struct open_interval *open; /* by task */
	size_t nopen, open_capacity;
	struct timeline_interval *intervals;
	size_t count, capacity;

	/* Of the current recording. */
	size_t first_interval;
	struct stretch *losses;
	size_t nlosses, loss_capacity;
	bool saw_switch;
};

/* A forked task is runnable. What another is doing has yet to be seen. */
bool task_states_begin(struct task_states *s, uint64_t time_ns, bool forked);
/* Moves its beginning, if nothing has been seen to happen yet; else false. */
bool task_states_begin_later(
    struct task_states *s, uint32_t task, uint64_t time_ns);
bool task_states_switch(struct task_states *s, uint32_t task, uint64_t time_ns,
    int32_t cpu, const struct pmc_record_switch *switched);
bool task_states_wake(
    struct task_states *s, uint32_t task, uint64_t time_ns, struct waker waker);
/* Says that the task is on a CPU, which settles a state that was not known. */
void task_states_seen_running(
    struct task_states *s, uint32_t task, int32_t cpu);
/* Gives the stack of the wait that the task is in. */
void task_states_set_stack(struct task_states *s, uint32_t task, uint32_t leaf);
/* Gives the stack of the wait that it is about to begin. */
void task_states_set_next_stack(
    struct task_states *s, uint32_t task, uint32_t leaf);
/* Gives TIMELINE_IN_REGION to the wait that it has just begun. */
void task_states_set_in_region(struct task_states *s, uint32_t task);
bool task_states_pause(
    struct task_states *s, uint32_t task, struct stretch pause);
/* Says that any task's switches in the stretch may be missing. */
bool task_states_add_loss(struct task_states *s, struct stretch loss);
/*
 * Ends the task's last interval, at its exit or at the recording's end. If that
 * began after *time_ns, as records were out of order, it corrects the time.
 */
bool task_states_end(
    struct task_states *s, uint32_t task, uint64_t *time_ns, bool exited);
/*
 * Once its tasks have ended, cuts the recording's intervals to a range. If it
 * had no switches, none is left.
 */
bool task_states_end_recording(struct task_states *s, struct stretch range);
void task_states_free(struct task_states *s);

#endif
