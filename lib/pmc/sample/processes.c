#include "pmc/sample/processes.h"

void
pmci_process_drop_procfs(struct pmci_process *process)
{
	struct pmci_procfs_state *const procfs = process->procfs;

	if (procfs == NULL)
		return;
	for (size_t i = 0; i < procfs->count; i++)
		free(procfs->items[i].text);
	free(procfs->items);
	free(procfs);
	process->procfs = NULL;
}

static void
release_entry(void *process)
{
	pmci_process_drop_procfs(process);
}

struct task_table
pmci_processes_new(void)
{
	return TASK_TABLE_OF(struct pmci_process, release_entry);
}

struct pmci_process *
pmci_process_find(const struct task_table *all, pid_t pid)
{
	struct pmci_process *const process = task_table_find(all, pid);

	return process != NULL && process->task.threads > 0 ? process : NULL;
}

/* A thread that execs takes its process's id, and has no EXIT under its own. */
struct pmci_process *
pmci_process_exec(struct task_table *all, pid_t pid)
{
	struct pmci_process *process = pmci_task_add_thread(all, pid, pid);

	for (size_t i = all->count;
	     process != NULL && process->task.threads > 1 && i-- > 0;) {
		const struct task_entry *const thread = task_table_at(all, i);

		if (thread->pid == pid && thread->id != pid) {
			(void)pmci_task_remove_thread(all, thread->id);
			process = task_table_find(all, pid);
		}
	}
	return process;
}

bool
pmci_process_remove_thread(struct task_table *all, pid_t pid, pid_t tid)
{
	return task_table_pid(all, tid) == pid &&
	    pmci_task_remove_thread(all, tid);
}
