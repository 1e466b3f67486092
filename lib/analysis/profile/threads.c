#include "analysis/profile/threads.h"

#include <stdio.h>

#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/array.h"

/* Samples can follow an exit, so a task outlives it by this many others. */
enum { EXITS_REMEMBERED = 4096 };

/* A thread, or the process of the same id. */
struct profile_task {
	struct task_entry entry; /* whose name is interned */
	uint64_t exited;         /* 0, or the count of exits up to its own */
	uint64_t stamp;          /* changes with the name */
	/* What threads_find() last said, and for which process's stamp. */
	uint32_t listed;
	uint64_t listed_for;
	/* The first listed thread that awaits this process's name. */
	uint32_t nameless;
};

/* Adds the task, unless that would pass the limit. May move the others. */
static int
task_need(struct threads *t, int32_t id)
{
	struct profile_task *task;

	if (task_table_find(&t->tasks, id) != NULL)
		return 0;
	if (t->tasks.count == PROFILE_TASKS_MAX) {
		t->excess_tasks++;
		return 0;
	}
	if ((task = pmci_task_add(&t->tasks, id)) == NULL)
		return failure_no_memory();
	task->stamp = ++t->stamp;
	task->nameless = PROFILE_NONE;
	return 0;
}

void
threads_init(struct threads *t)
{
	*t = (struct threads) { .tasks =
				    TASK_TABLE_OF(struct profile_task, NULL) };
}

static const char *
intern_name(struct threads *t, const char *name)
{
	if ((name = pmci_strings_intern(&t->names, name)) == NULL)
		(void)failure_no_memory();
	return name;
}

static void
task_rename(struct threads *t, struct profile_task *task, const char *interned)
{
	task->entry.name = interned;
	task->stamp = ++t->stamp;
	task->listed_for = 0;
	task->nameless = PROFILE_NONE;
	task->exited = 0;
}

/* Gives a process's first name to its threads that were sampled without one. */
static void
name_earlier_samples(
    struct threads *t, const struct profile_task *process, const char *interned)
{
	const char *unknown;

	if (process->nameless == PROFILE_NONE)
		return;
	unknown = t->items[process->nameless].process;
	for (size_t i = process->nameless; i < t->count; i++) {
		if (t->items[i].process != unknown)
			continue;
		t->items[i].process = interned;
		if (t->items[i].name == unknown)
			t->items[i].name = interned;
	}
}

/* FORK, EXEC, NAME or ATTACH. */
static int
follow_name(struct threads *t, const struct pmc_record *record, int32_t id)
{
	const char *name = pmci_task_name(&t->tasks, record);
	struct profile_task *task;

	if (task_need(t, id) < 0)
		return -1;
	if ((task = task_table_find(&t->tasks, id)) == NULL)
		return 0;
	/* A name that is inherited takes no more room. */
	if (name != NULL && t->names.bytes > PROFILE_TASK_NAMES_MAX &&
	    (record->u.task.name != NULL || record->u.task.path != NULL)) {
		t->excess_names++;
		name = "[unnamed]";
	}
	if (name != NULL && (name = intern_name(t, name)) == NULL)
		return -1;
	if (record->type == PMC_RECORD_NAME ||
	    record->type == PMC_RECORD_ATTACH) {
		if (name == NULL ||
		    (record->type == PMC_RECORD_ATTACH &&
			task->entry.name != NULL))
			return 0;
		name_earlier_samples(t, task, name);
	}
	task_rename(t, task, name);
	return 0;
}

static void
follow_exit(struct threads *t, int32_t id)
{
	struct profile_task *task = task_table_find(&t->tasks, id);

	if (task == NULL || task->exited != 0)
		return;
	task->exited = ++t->exits;
	if (t->exits % EXITS_REMEMBERED != 0)
		return;
	for (size_t i = t->tasks.count; i-- > 0;) {
		task = task_table_at(&t->tasks, i);
		if (task->exited != 0 &&
		    task->exited + EXITS_REMEMBERED <= t->exits)
			pmci_task_remove(&t->tasks, task->entry.id);
	}
}

int
threads_apply(struct threads *t, const struct pmc_record *record)
{
	const int32_t id = record->tid >= 0 ? record->tid : record->pid;

	switch (record->type) {
	case PMC_RECORD_START:
		pmci_task_clear(&t->tasks);
		return 0;
	case PMC_RECORD_FORK:
	case PMC_RECORD_NAME:
		return follow_name(t, record, id);
	case PMC_RECORD_EXEC:
	case PMC_RECORD_ATTACH:
		return follow_name(t, record, record->pid);
	case PMC_RECORD_EXIT:
		if (id != record->pid)
			follow_exit(t, id);
		if ((record->u.task.flags & PMC_TASK_PROCESS) != 0)
			follow_exit(t, record->pid);
		return 0;
	default:
		return 0;
	}
}

/* The names must be interned. */
static uint32_t
list_thread(struct threads *t, struct profile_thread thread)
{
	const uint64_t key = hash_mix(
	    (uint64_t)(uint32_t)thread.pid << 32 | (uint32_t)thread.tid,
	    hash_mix((uintptr_t)thread.process, (uintptr_t)thread.name));
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(&t->index, key, &step)) != TABLE_NONE)
		if (t->items[at].pid == thread.pid &&
		    t->items[at].tid == thread.tid &&
		    t->items[at].process == thread.process &&
		    t->items[at].name == thread.name)
			return at;
	if (!ARRAY_RESERVE(t->items, t->capacity, t->count + 1) ||
	    !table_add(&t->index, key, (uint32_t)t->count)) {
		(void)failure_no_memory();
		return PROFILE_NONE;
	}
	t->items[t->count] = thread;
	return (uint32_t)t->count++;
}

static uint32_t
list_task(
    struct threads *t, const struct filter *filter, int32_t pid, int32_t tid)
{
	struct profile_thread thread = { .pid = pid, .tid = tid };
	const int32_t id = tid >= 0 ? tid : pid;
	/* These stand in for tasks past the limit. */
	struct profile_task no_task = { 0 },
			    no_process = { .stamp = UINT64_MAX };
	struct profile_task *task, *process;
	char unknown[32];

	if (task_need(t, pid) < 0 || (id != pid && task_need(t, id) < 0))
		return PROFILE_NONE;
	if ((process = task_table_find(&t->tasks, pid)) == NULL)
		process = &no_process;
	if (process == &no_process ||
	    (task = task_table_find(&t->tasks, id)) == NULL)
		task = &no_task;
	if (task->listed_for == process->stamp)
		return task->listed;

	if ((thread.process = process->entry.name) == NULL) {
		(void)snprintf(unknown, sizeof(unknown), "[pid %d]", pid);
		if ((thread.process = intern_name(t, unknown)) == NULL)
			return PROFILE_NONE;
	}
	thread.name =
	    task->entry.name != NULL ? task->entry.name : thread.process;
	task->listed = filter_keeps_thread(filter, &thread) ?
	    list_thread(t, thread) :
	    THREAD_FILTERED;
	task->listed_for = task->listed != PROFILE_NONE ? process->stamp : 0;
	if (process->entry.name == NULL && task->listed < THREAD_FILTERED &&
	    task->listed < process->nameless)
		process->nameless = task->listed;
	return task->listed;
}

/* Nearly every sample is of a task that is listed already. */
uint32_t
threads_find(
    struct threads *t, const struct filter *filter, int32_t pid, int32_t tid)
{
	const struct profile_task *const process =
	    task_table_find(&t->tasks, pid);
	const struct profile_task *const task =
	    tid < 0 || tid == pid ? process : task_table_find(&t->tasks, tid);

	if (process != NULL && task != NULL &&
	    task->listed_for == process->stamp)
		return task->listed;
	return list_task(t, filter, pid, tid);
}

void
threads_warn_of_limits(struct threads *t)
{
	limit_warn(&t->excess_tasks,
	    "records go by a number, not a task's name", PROFILE_TASKS_MAX,
	    "processes and threads at once");
	limit_warn(&t->excess_names, "names of tasks are left out",
	    PROFILE_TASK_NAMES_MAX >> 20, "MiB of such names");
}

void
threads_clear(struct threads *t)
{
	struct string_set living = { 0 };

	for (size_t i = t->tasks.count; i-- > 0;) {
		struct profile_task *task = task_table_at(&t->tasks, i);

		task->listed_for = 0;
		task->nameless = PROFILE_NONE;
		/* Out of memory, a task is left to go by its number. */
		if (task->exited != 0 || task->entry.name == NULL ||
		    (task->entry.name = pmci_strings_intern(
			 &living, task->entry.name)) == NULL)
			pmci_task_remove(&t->tasks, task->entry.id);
	}
	t->count = 0;
	table_free(&t->index);
	pmci_strings_free(&t->names);
	t->names = living;
}

void
threads_free(struct threads *t)
{
	free(t->items);
	pmci_task_clear(&t->tasks);
	table_free(&t->index);
	pmci_strings_free(&t->names);
}
