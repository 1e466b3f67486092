#include "analysis/profile/idle_tasks.h"

#include <string.h>

#include "base/macros.h"

void
idle_tasks_mark(struct timeline *line, const struct task_states *states)
{
	struct stretch all = { UINT64_MAX, 0 };

	for (size_t i = states->first_interval; i < states->count; i++) {
		all.start_ns =
		    min_u64(all.start_ns, states->intervals[i].start_ns);
		all.end_ns = max_u64(all.end_ns, states->intervals[i].end_ns);
	}
	for (size_t i = states->first_interval; i < states->count; i++) {
		const struct timeline_interval *const wait =
		    &states->intervals[i];
		struct timeline_task *const task = &line->tasks[wait->task];
		const uint64_t length = wait->end_ns - wait->start_ns;

		if (wait->state == TASK_BLOCKED &&
		    (length >= (all.end_ns - all.start_ns) / 10 * 9 ||
			(wait->end_ns == task->end_ns &&
			    length >= (task->end_ns - task->start_ns) / 4 * 3)))
			task->flags |= TIMELINE_TASK_IDLE;
	}
}

static bool
takes_lock(const struct profile *p, uint32_t node)
{
	static const char *const parts[] = { "mutex_lock", "rwlock",
		"lock_wait", "lock_contended" };

	for (; node != PROFILE_NONE; node = p->nodes[node].caller) {
		const struct profile_location *const at =
		    &p->locations[p->nodes[node].location];
		const uint32_t outermost = at->first_frame + at->nframes - 1;
		const char *const name =
		    p->functions[p->frames[outermost].function].name;

		for (size_t i = 0; i < nitems(parts); i++)
			if (strstr(name, parts[i]) != NULL)
				return true;
	}
	return false;
}

void
idle_tasks_unmark_lock_waiters(
    struct timeline *line, const struct profile *profile)
{
	for (size_t i = 0; i < line->nintervals; i++) {
		const struct timeline_interval *const wait =
		    &line->intervals[i];
		struct timeline_task *const task = &line->tasks[wait->task];

		if ((task->flags & TIMELINE_TASK_IDLE) != 0 &&
		    wait->end_ns - wait->start_ns >
			(task->end_ns - task->start_ns) / 2 &&
		    takes_lock(profile, wait->stack))
			task->flags &= ~TIMELINE_TASK_IDLE;
	}
}
