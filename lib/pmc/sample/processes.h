/* The processes and threads that a sampler knows to be alive. */
#ifndef PMCI_SAMPLE_PROCESSES_H
#define PMCI_SAMPLE_PROCESSES_H

#include <libpmc/record.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/table.h"
#include "pmc/kernel/tasks.h"

/* A MAP or NAME record, and the string that it points to. */
struct pmci_held {
	struct pmc_record record;
	char *text;
};

/* What procfs said of a process, held until the merge reaches that time. */
struct pmci_snapshot {
	uint64_t began, ended;
	struct pmci_held *items;
	size_t count, capacity;
};

struct pmci_process {
	pid_t pid;
	uint32_t threads;
	/* It has exec'd as `name'; the next map will say which file. */
	bool exec_pending;
	char name[16];
	/* Side-band records were lost, and it has no maps until they are read.
	 */
	bool stale;
	struct pmci_snapshot *snapshot; /* of a stale one, or NULL */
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
/* Sets *task to each known thread in turn. *step starts at 0. */
bool pmci_processes_next_thread(
    const struct pmci_processes *all, size_t *step, struct pmci_task *task);
bool pmci_process_has_thread(
    const struct pmci_processes *all, pid_t pid, pid_t tid);
void pmci_process_drop_snapshot(struct pmci_process *process);
void pmci_processes_clear(struct pmci_processes *all);

#endif
