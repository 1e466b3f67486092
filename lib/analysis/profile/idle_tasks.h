/* Which tasks get TIMELINE_TASK_IDLE. */
#ifndef ANALYSIS_PROFILE_IDLE_TASKS_H
#define ANALYSIS_PROFILE_IDLE_TASKS_H

#include "analysis/profile/task_states.h"

/*
 * Marks those of the current recording, whose tasks have all ended, that spent
 * nine tenths of it in one wait, or the last three quarters of their own lives.
 */
void idle_tasks_mark(struct timeline *line, const struct task_states *states);
/* Once functions have names, unmarks those that were waiting for a lock. */
void idle_tasks_unmark_lock_waiters(
    struct timeline *line, const struct profile *profile);

#endif
