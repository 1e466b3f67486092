#include "pmc/sample/processes.h"

#include "base/array.h"

struct pmci_process *
pmci_process_find(const struct pmci_processes *all, pid_t pid)
{
	const uint32_t index = table_get(&all->by_pid, (uint32_t)pid);

	return index != TABLE_NONE ? &all->items[index] : NULL;
}

bool
pmci_process_has_thread(const struct pmci_processes *all, pid_t pid, pid_t tid)
{
	return table_get(&all->pid_by_tid, (uint32_t)tid) == (uint32_t)pid;
}

struct pmci_process *
pmci_process_add_thread(struct pmci_processes *all, pid_t pid, pid_t tid)
{
	struct pmci_process *process = pmci_process_find(all, pid);

	if (process != NULL && pmci_process_has_thread(all, pid, tid))
		return process;
	if (process == NULL) {
		if (!ARRAY_RESERVE(all->items, all->capacity, all->count + 1) ||
		    !table_add(
			&all->by_pid, (uint32_t)pid, (uint32_t)all->count))
			return NULL;
		process = &all->items[all->count++];
		*process = (struct pmci_process) { .pid = pid };
	}
	if (!table_set(&all->pid_by_tid, (uint32_t)tid, (uint32_t)pid))
		return NULL;
	process->threads++;
	return process;
}

bool
pmci_process_remove_thread(struct pmci_processes *all, pid_t pid, pid_t tid)
{
	struct pmci_process *const process = pmci_process_find(all, pid);

	if (!pmci_process_has_thread(all, pid, tid))
		return false;
	table_remove(&all->pid_by_tid, (uint32_t)tid);
	if (process == NULL || --process->threads > 0)
		return false;
	pmci_process_drop_snapshot(process);
	*process = all->items[--all->count];
	/* The key is there, so this allocates nothing. */
	(void)table_set(&all->by_pid, (uint32_t)process->pid,
	    (uint32_t)(process - all->items));
	table_remove(&all->by_pid, (uint32_t)pid);
	return true;
}

bool
pmci_processes_next_thread(
    const struct pmci_processes *all, size_t *step, struct pmci_task *task)
{
	const struct table *const t = &all->pid_by_tid;

	while (t->slots != NULL && *step <= t->mask) {
		const struct table_slot slot = t->slots[(*step)++];

		if (slot.value == TABLE_NONE)
			continue;
		*task =
		    (struct pmci_task) { (pid_t)slot.value, (pid_t)slot.key };
		return true;
	}
	return false;
}

void
pmci_process_drop_snapshot(struct pmci_process *process)
{
	struct pmci_snapshot *const snapshot = process->snapshot;

	if (snapshot == NULL)
		return;
	for (size_t i = 0; i < snapshot->count; i++)
		free(snapshot->items[i].text);
	free(snapshot->items);
	free(snapshot);
	process->snapshot = NULL;
}

void
pmci_processes_clear(struct pmci_processes *all)
{
	for (size_t i = 0; i < all->count; i++)
		pmci_process_drop_snapshot(&all->items[i]);
	free(all->items);
	table_free(&all->by_pid);
	table_free(&all->pid_by_tid);
	*all = (struct pmci_processes) { 0 };
}
