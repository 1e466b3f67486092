/* The threads and descendants of a running process. */
#ifndef PMCI_KERNEL_TASKS_H
#define PMCI_KERNEL_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct pmci_task {
	pid_t pid, tid;
};

/* Sorted by tid, without the library's own threads. The caller frees *tasks. */
int pmci_tasks_list(
    pid_t pid, bool descendants, struct pmci_task **tasks, size_t *ntasks);

struct pmci_cover {
	/* Opens inheriting events on a thread. ESRCH just skips the thread. */
	int (*open)(void *arg, const struct pmci_task *task);
	/* Closes all that open() has opened during this pmci_tasks_cover(). */
	void (*undo)(void *arg);
	void *arg;
};

/*
 * Opens events so that each thread is covered exactly once, by its own or by
 * an inherited one, although threads come and go meanwhile. On failure nothing
 * is left open.
 */
int pmci_tasks_cover(
    pid_t pid, bool descendants, const struct pmci_cover *cover);

#endif
