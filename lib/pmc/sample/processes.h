/* The processes and threads that a sampler knows to be alive. */
#ifndef PMCI_SAMPLE_PROCESSES_H
#define PMCI_SAMPLE_PROCESSES_H

#include <libpmc/record.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/task_table.h"

/* A MAP or NAME record, and the string that it points to. */
struct pmci_held_record {
	struct pmc_record record;
	char *text;
};

/* A process's maps and names from procfs, held until the merge reaches that
 * time. */
struct pmci_procfs_state {
	uint64_t began, ended;
	struct pmci_held_record *items;
	size_t count, capacity;
};

/* An entry of the task table. Only those of processes use the other fields. */
struct pmci_process {
	struct task_entry task;
	/* It has exec'd as `name'; the next map will say which file. */
	uint64_t stack_start, stack_length; /* as mapped by the pending exec */
	bool exec_pending;
	char name[16];
	/* Side-band records were lost, and it has no maps until they are read.
	 */
	bool stale;
	struct pmci_procfs_state *procfs; /* of a stale one, or NULL */
};

/* An empty table of such entries. */
struct task_table pmci_processes_new(void);
/* NULL unless it has a thread. Lasts until the next addition or removal. */
struct pmci_process *pmci_process_find(const struct task_table *all, pid_t pid);
/* Leaves a process with the one thread `pid'. NULL if out of memory. */
struct pmci_process *pmci_process_exec(struct task_table *all, pid_t pid);
/* Whether it was the last thread of its process, which is then forgotten. */
bool pmci_process_remove_thread(struct task_table *all, pid_t pid, pid_t tid);
void pmci_process_drop_procfs(struct pmci_process *process);

#endif
