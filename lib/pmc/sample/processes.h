/* The processes and threads that a sampler knows to be alive. */
#ifndef PMCI_SAMPLE_PROCESSES_H
#define PMCI_SAMPLE_PROCESSES_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/table.h"

struct pmci_process {
	pid_t pid;
	uint32_t threads;
	/* It has exec'd as `name'; the next map will say which file. */
	bool exec_pending;
	char name[16];
};

/* Zeroed, it is empty. */
struct pmci_processes {
	struct pmci_process *items;
	size_t count, capacity;
	struct table by_pid, pid_by_tid;
};

/* A result lasts until the next addition or removal. */
struct pmci_process *pmci_process_find(
    const struct pmci_processes *all, pid_t pid);
/* Harmless for a known thread. NULL if out of memory. */
struct pmci_process *pmci_process_add_thread(
    struct pmci_processes *all, pid_t pid, pid_t tid);
/* Whether it was the last thread of its process, which is then forgotten. */
bool pmci_process_remove_thread(
    struct pmci_processes *all, pid_t pid, pid_t tid);
void pmci_processes_clear(struct pmci_processes *all);

#endif
