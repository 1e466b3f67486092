#include "base/task_table.h"

#include "base/array.h"

void *
pmci_task_add(struct task_table *t, int32_t id)
{
	struct task_entry *entry = task_table_find(t, id);

	if (entry != NULL)
		return entry;
	if (t->entry_size == 0)
		t->entry_size = sizeof(*entry);
	if (!array_reserve(
		&t->entries, &t->capacity, t->count + 1, t->entry_size) ||
	    !table_add(&t->by_id, (uint32_t)id, (uint32_t)t->count))
		return NULL;
	entry = memset(task_table_at(t, t->count++), 0, t->entry_size);
	entry->id = id;
	entry->pid = -1;
	return entry;
}

void
pmci_task_remove(struct task_table *t, int32_t id)
{
	const uint32_t i = table_get(&t->by_id, (uint32_t)id);
	struct task_entry *entry;

	if (i == TABLE_NONE)
		return;
	entry = task_table_at(t, i);
	if (t->release != NULL)
		t->release(entry);
	table_remove(&t->by_id, (uint32_t)id);
	if (i == --t->count)
		return;
	memcpy(entry, task_table_at(t, t->count), t->entry_size);
	/* Replacing a value allocates nothing. */
	(void)table_set(&t->by_id, (uint32_t)entry->id, i);
}

void
pmci_task_clear(struct task_table *t)
{
	for (size_t i = 0; t->release != NULL && i < t->count; i++)
		t->release(task_table_at(t, i));
	free(t->entries);
	table_free(&t->by_id);
	t->entries = NULL;
	t->count = t->capacity = 0;
}

void *
pmci_task_add_thread(struct task_table *t, int32_t pid, int32_t tid)
{
	struct task_entry *thread, *process;

	if (task_table_pid(t, tid) == pid)
		return task_table_find(t, pid);
	(void)pmci_task_remove_thread(t, tid);
	if (pmci_task_add(t, pid) == NULL ||
	    (thread = pmci_task_add(t, tid)) == NULL)
		return NULL;
	thread->pid = pid;
	process = task_table_find(t, pid);
	process->threads++;
	return process;
}

static void
remove_if_unused(struct task_table *t, int32_t id)
{
	const struct task_entry *const entry = task_table_find(t, id);

	if (entry != NULL && entry->pid < 0 && entry->threads == 0)
		pmci_task_remove(t, id);
}

bool
pmci_task_remove_thread(struct task_table *t, int32_t tid)
{
	struct task_entry *const thread = task_table_find(t, tid), *process;
	int32_t pid;
	bool last;

	if (thread == NULL || (pid = thread->pid) < 0)
		return false;
	thread->pid = -1;
	process = task_table_find(t, pid);
	last = process != NULL && --process->threads == 0;
	remove_if_unused(t, tid);
	remove_if_unused(t, pid);
	return last;
}

static const char *
name_of(const struct task_table *t, int32_t id)
{
	const struct task_entry *const entry = task_table_find(t, id);

	return entry != NULL ? entry->name : NULL;
}

const char *
pmci_task_name(const struct task_table *t, const struct pmc_record *record)
{
	const struct pmc_record_task *const task = &record->u.task;
	const char *name;

	if (task->name != NULL && task->name[0] != '\0')
		return task->name;
	if (task->path != NULL && task->path[0] != '\0') {
		name = strrchr(task->path, '/');
		return name != NULL && name[1] != '\0' ? name + 1 : task->path;
	}
	if (record->type != PMC_RECORD_FORK)
		return NULL;
	name = name_of(t, task->parent_tid);
	return name != NULL ? name : name_of(t, task->parent_pid);
}
