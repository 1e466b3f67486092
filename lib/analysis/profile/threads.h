/*
 * Who was running: follows the names of processes and threads, and lists each
 * sampled thread once for every pair of names that it ran under.
 */
#ifndef ANALYSIS_THREADS_H
#define ANALYSIS_THREADS_H

#include "analysis/profile/filter.h"
#include "base/strings.h"
#include "base/task_table.h"

#define THREAD_FILTERED (PROFILE_NONE - 1)

enum { PROFILE_TASKS_MAX = 1 << 18, PROFILE_TASK_NAMES_MAX = 32 << 20 };

struct threads {
	struct profile_thread *items;
	size_t count, capacity;
	struct table index;
	struct string_set names;

	struct task_table tasks;
	uint64_t stamp, exits;
	uint64_t excess_tasks, excess_names; /* since the last warning */
};

void threads_init(struct threads *threads);
/* Follows START, FORK, EXEC, NAME, EXIT and ATTACH. */
int threads_apply(struct threads *threads, const struct pmc_record *record);
/* An index of `items', THREAD_FILTERED, or PROFILE_NONE on failure. */
uint32_t threads_find(struct threads *threads, const struct filter *filter,
    int32_t pid, int32_t tid);
void threads_warn_of_limits(struct threads *threads);
/* Empties the list, and forgets the tasks that have exited. */
void threads_clear(struct threads *threads);
void threads_free(struct threads *threads);

#endif
