/* Opening events on every thread of a process while threads come and go. */
#ifndef PMCI_TARGET_ATTACH_THREADS_H
#define PMCI_TARGET_ATTACH_THREADS_H

#include "pmc/kernel/tasks.h"

struct pmci_attach_ops {
	/* Opens inheriting events on a thread. ESRCH just skips the thread. */
	int (*open)(void *arg, const struct pmci_task *task);
	/* Closes all that open() has opened in this pmci_attach_threads(). */
	void (*undo)(void *arg);
	void *arg;
};

enum { PMCI_ATTACH_INCOMPLETE = 1 };

/*
 * Opens events so that each thread has them exactly once, as its own or
 * inherited. On failure nothing is left open. If threads come and go too fast
 * for that to be proved in about a second, it returns PMCI_ATTACH_INCOMPLETE:
 * no thread has them twice, but those that were started during the call, and
 * their descendants, may be missed.
 */
int pmci_attach_threads(
    pid_t pid, bool descendants, const struct pmci_attach_ops *ops);

#endif
