#include "analysis/profile/threads.h"

#include <stdio.h>

#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/array.h"

/* Samples can follow an exit, so a task outlives it by this many others. */
enum { EXITS_REMEMBERED = 4096 };

/* A thread, or the process of the same id. */
struct task {
	int32_t id;
	uint64_t exited;  /* 0, or the count of exits up to its own */
	const char *name; /* pooled; NULL until known */
	uint64_t stamp;   /* changes with the name */
	/* What threads_find() last said, and for which process's stamp. */
	uint32_t listed;
	uint64_t listed_for;
	/* The first listed thread that awaits this process's name. */
	uint32_t nameless;
};

static struct task *
task_get(const struct threads *t, int32_t id)
{
	const uint32_t at = table_get(&t->task_by_id, (uint32_t)id);

	return at != TABLE_NONE ? &t->tasks[at] : NULL;
}

/* Moves the last task into its place. */
static void
task_drop(struct threads *t, size_t at)
{
	table_remove(&t->task_by_id, (uint32_t)t->tasks[at].id);
	if (at == --t->ntasks)
		return;
	t->tasks[at] = t->tasks[t->ntasks];
	/* Replacing a value allocates nothing. */
	(void)table_set(
	    &t->task_by_id, (uint32_t)t->tasks[at].id, (uint32_t)at);
}

/* Adds the task, unless that would pass the limit. May move the others. */
static int
task_need(struct threads *t, int32_t id)
{
	if (task_get(t, id) != NULL)
		return 0;
	if (t->ntasks == PROFILE_TASKS_MAX) {
		t->excess_tasks++;
		return 0;
	}
	if (!ARRAY_RESERVE(t->tasks, t->task_capacity, t->ntasks + 1) ||
	    !table_add(&t->task_by_id, (uint32_t)id, (uint32_t)t->ntasks))
		return failure_no_memory();
	t->tasks[t->ntasks++] = (struct task) {
		.id = id, .stamp = ++t->stamp, .nameless = PROFILE_NONE
	};
	return 0;
}

static const char *
pool_name(struct threads *t, const char *name)
{
	if ((name = string_pool_add(&t->names, name)) == NULL)
		(void)failure_no_memory();
	return name;
}

static void
task_rename(struct threads *t, struct task *task, const char *pooled)
{
	task->name = pooled;
	task->stamp = ++t->stamp;
	task->listed_for = 0;
	task->nameless = PROFILE_NONE;
	task->exited = 0;
}

/* Gives a process's first name to its threads that were sampled without one. */
static void
name_earlier_samples(
    struct threads *t, const struct task *process, const char *pooled)
{
	const char *unknown;

	if (process->nameless == PROFILE_NONE)
		return;
	unknown = t->items[process->nameless].process;
	for (size_t i = process->nameless; i < t->count; i++) {
		if (t->items[i].process != unknown)
			continue;
		t->items[i].process = pooled;
		if (t->items[i].name == unknown)
			t->items[i].name = pooled;
	}
}

static const char *
name_in(const struct pmc_record_task *task)
{
	const char *slash;

	if (task->name != NULL && task->name[0] != '\0')
		return task->name;
	if (task->path == NULL || task->path[0] == '\0')
		return NULL;
	slash = strrchr(task->path, '/');
	return slash != NULL && slash[1] != '\0' ? slash + 1 : task->path;
}

static const char *
inherited_name(const struct threads *t, const struct pmc_record_task *fork)
{
	const struct task *parent = task_get(t, fork->parent_tid);

	if (parent == NULL || parent->name == NULL)
		parent = task_get(t, fork->parent_pid);
	return parent != NULL ? parent->name : NULL;
}

/* FORK, EXEC, NAME or ATTACH. */
static int
follow_name(struct threads *t, const struct pmc_record *record, int32_t id)
{
	const char *name = name_in(&record->u.task);
	struct task *task;

	if (task_need(t, id) < 0)
		return -1;
	if ((task = task_get(t, id)) == NULL)
		return 0;
	if (name != NULL && t->names.bytes > PROFILE_TASK_NAMES_MAX) {
		t->excess_names++;
		name = "[unnamed]";
	}
	if (name != NULL && (name = pool_name(t, name)) == NULL)
		return -1;
	if (record->type == PMC_RECORD_FORK && name == NULL) {
		name = inherited_name(t, &record->u.task);
	} else if (record->type == PMC_RECORD_NAME ||
	    record->type == PMC_RECORD_ATTACH) {
		if (name == NULL ||
		    (record->type == PMC_RECORD_ATTACH && task->name != NULL))
			return 0;
		name_earlier_samples(t, task, name);
	}
	task_rename(t, task, name);
	return 0;
}

static void
follow_exit(struct threads *t, int32_t id)
{
	struct task *task = task_get(t, id);

	if (task == NULL || task->exited != 0)
		return;
	task->exited = ++t->exits;
	if (t->exits % EXITS_REMEMBERED != 0)
		return;
	for (size_t i = t->ntasks; i-- > 0;)
		if (t->tasks[i].exited != 0 &&
		    t->tasks[i].exited + EXITS_REMEMBERED <= t->exits)
			task_drop(t, i);
}

int
threads_apply(struct threads *t, const struct pmc_record *record)
{
	const int32_t id = record->tid >= 0 ? record->tid : record->pid;

	switch (record->type) {
	case PMC_RECORD_START:
		t->ntasks = 0;
		table_free(&t->task_by_id);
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

/* The names must be pooled. */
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

uint32_t
threads_find(
    struct threads *t, const struct filter *filter, int32_t pid, int32_t tid)
{
	struct profile_thread thread = { .pid = pid, .tid = tid };
	const int32_t id = tid >= 0 ? tid : pid;
	/* These stand in for tasks past the limit. */
	struct task no_task = { 0 }, no_process = { .stamp = UINT64_MAX };
	struct task *task, *process;
	char unknown[32];

	if (task_need(t, pid) < 0 || (id != pid && task_need(t, id) < 0))
		return PROFILE_NONE;
	if ((process = task_get(t, pid)) == NULL)
		process = &no_process;
	if (process == &no_process || (task = task_get(t, id)) == NULL)
		task = &no_task;
	if (task->listed_for == process->stamp)
		return task->listed;

	if ((thread.process = process->name) == NULL) {
		(void)snprintf(unknown, sizeof(unknown), "[pid %d]", pid);
		if ((thread.process = pool_name(t, unknown)) == NULL)
			return PROFILE_NONE;
	}
	thread.name = task->name != NULL ? task->name : thread.process;
	task->listed = filter_keeps_thread(filter, &thread) ?
	    list_thread(t, thread) :
	    THREAD_FILTERED;
	task->listed_for = task->listed != PROFILE_NONE ? process->stamp : 0;
	if (process->name == NULL && task->listed < THREAD_FILTERED &&
	    task->listed < process->nameless)
		process->nameless = task->listed;
	return task->listed;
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
	struct string_pool living = { 0 };

	for (size_t i = t->ntasks; i-- > 0;) {
		struct task *task = &t->tasks[i];

		task->listed_for = 0;
		task->nameless = PROFILE_NONE;
		/* Out of memory, a task is left to go by its number. */
		if (task->exited != 0 || task->name == NULL ||
		    (task->name = string_pool_add(&living, task->name)) == NULL)
			task_drop(t, i);
	}
	t->count = 0;
	table_free(&t->index);
	string_pool_free(&t->names);
	t->names = living;
}

void
threads_free(struct threads *t)
{
	free(t->tasks);
	free(t->items);
	table_free(&t->task_by_id);
	table_free(&t->index);
	string_pool_free(&t->names);
}
