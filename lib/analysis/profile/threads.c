#include "analysis/profile/threads.h"

#include <stdio.h>

#include "base/array.h"

/* A thread, or the process of the same id. */
struct task {
	int32_t id;
	bool exited;
	char *name;     /* NULL until known */
	uint64_t stamp; /* changes with the name */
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

/* May move the other tasks. */
static struct task *
task_need(struct threads *t, int32_t id)
{
	struct task *task = task_get(t, id);

	if (task != NULL)
		return task;
	if (!ARRAY_RESERVE(t->tasks, t->task_capacity, t->ntasks + 1) ||
	    !table_add(&t->task_by_id, (uint32_t)id, (uint32_t)t->ntasks))
		return NULL;
	task = &t->tasks[t->ntasks++];
	*task = (struct task) {
		.id = id, .stamp = ++t->stamp, .nameless = PROFILE_NONE
	};
	return task;
}

static bool
task_rename(struct threads *t, struct task *task, const char *name)
{
	char *copy = NULL;

	if (name != NULL && (copy = strdup(name)) == NULL)
		return false;
	free(task->name);
	task->name = copy;
	task->stamp = ++t->stamp;
	task->listed_for = 0;
	task->nameless = PROFILE_NONE;
	task->exited = false;
	return true;
}

/* Gives a process's first name to its threads that were sampled without one. */
static bool
name_earlier_samples(
    struct threads *t, const struct task *process, const char *name)
{
	const char *unknown, *known;

	if (process->nameless == PROFILE_NONE)
		return true;
	unknown = t->items[process->nameless].process;
	if ((known = string_pool_add(&t->names, name)) == NULL)
		return false;
	for (size_t i = process->nameless; i < t->count; i++) {
		if (t->items[i].process != unknown)
			continue;
		t->items[i].process = known;
		if (t->items[i].name == unknown)
			t->items[i].name = known;
	}
	return true;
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

static bool
follow_fork(struct threads *t, const struct pmc_record *record, int32_t id)
{
	const struct pmc_record_task *fork = &record->u.task;
	struct task *child = task_need(t, id);
	const struct task *parent = task_get(t, fork->parent_tid);
	const char *name = name_in(fork);

	if (parent == NULL || parent->name == NULL)
		parent = task_get(t, fork->parent_pid);
	if (name == NULL && parent != NULL)
		name = parent->name;
	return child != NULL && task_rename(t, child, name);
}

static bool
follow_name(struct threads *t, int32_t id, const char *name, bool only_first)
{
	struct task *task = task_need(t, id);

	if (task == NULL)
		return false;
	if (name == NULL || (only_first && task->name != NULL))
		return true;
	return name_earlier_samples(t, task, name) &&
	    task_rename(t, task, name);
}

static void
forget_tasks(struct threads *t)
{
	for (size_t i = 0; i < t->ntasks; i++)
		free(t->tasks[i].name);
	t->ntasks = 0;
	table_free(&t->task_by_id);
}

bool
threads_apply(struct threads *t, const struct pmc_record *record)
{
	const int32_t id = record->tid >= 0 ? record->tid : record->pid;
	const struct pmc_record_task *about = &record->u.task;
	struct task *task;

	switch (record->type) {
	case PMC_RECORD_START:
		forget_tasks(t);
		return true;
	case PMC_RECORD_FORK:
		return follow_fork(t, record, id);
	case PMC_RECORD_EXEC:
		task = task_need(t, record->pid);
		return task != NULL && task_rename(t, task, name_in(about));
	case PMC_RECORD_NAME:
		return follow_name(t, id, name_in(about), false);
	case PMC_RECORD_ATTACH:
		return follow_name(t, record->pid, name_in(about), true);
	case PMC_RECORD_EXIT:
		/* Its name stays for now: samples can follow an exit. */
		if (id != record->pid && (task = task_get(t, id)) != NULL)
			task->exited = true;
		if ((about->flags & PMC_TASK_PROCESS) != 0 &&
		    (task = task_get(t, record->pid)) != NULL)
			task->exited = true;
		return true;
	default:
		return true;
	}
}

static uint32_t
list_thread(struct threads *t, struct profile_thread thread)
{
	const uint64_t key =
	    (uint64_t)(uint32_t)thread.pid << 32 | (uint32_t)thread.tid;
	size_t step = 0;
	uint32_t at;

	thread.process = string_pool_add(&t->names, thread.process);
	thread.name = string_pool_add(&t->names, thread.name);
	if (thread.process == NULL || thread.name == NULL)
		return PROFILE_NONE;
	while ((at = table_next(&t->index, key, &step)) != TABLE_NONE)
		if (t->items[at].process == thread.process &&
		    t->items[at].name == thread.name)
			return at;
	if (!ARRAY_RESERVE(t->items, t->capacity, t->count + 1) ||
	    !table_add(&t->index, key, (uint32_t)t->count))
		return PROFILE_NONE;
	t->items[t->count] = thread;
	return (uint32_t)t->count++;
}

uint32_t
threads_find(
    struct threads *t, const struct filter *filter, int32_t pid, int32_t tid)
{
	struct profile_thread thread = { .pid = pid, .tid = tid };
	struct task *task, *process;
	char unknown[32];

	if (task_need(t, pid) == NULL ||
	    (task = task_need(t, tid >= 0 ? tid : pid)) == NULL)
		return PROFILE_NONE;
	process = task_get(t, pid);
	if (task->listed_for == process->stamp)
		return task->listed;

	(void)snprintf(unknown, sizeof(unknown), "[pid %d]", pid);
	thread.process = process->name != NULL ? process->name : unknown;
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
threads_clear(struct threads *t)
{
	for (size_t i = t->ntasks; i-- > 0;) {
		struct task *task = &t->tasks[i];

		task->listed_for = 0;
		task->nameless = PROFILE_NONE;
		if (!task->exited && task->name != NULL)
			continue;
		table_remove(&t->task_by_id, (uint32_t)task->id);
		free(task->name);
		if (i == --t->ntasks)
			continue;
		*task = t->tasks[t->ntasks];
		/* Replacing a value allocates nothing. */
		(void)table_set(&t->task_by_id, (uint32_t)task->id, (uint32_t)i);
	}
	t->count = 0;
	table_free(&t->index);
	string_pool_free(&t->names);
}

void
threads_free(struct threads *t)
{
	forget_tasks(t);
	threads_clear(t);
	free(t->tasks);
	free(t->items);
}
