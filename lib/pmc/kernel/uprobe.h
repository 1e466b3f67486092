/*
 * Uprobes, as tracepoints that last as long as their owner.
 *
 * The uprobe PMU would need no registering, but its events cannot be inherited:
 * the kernel reads the path's pointer again in whichever task forks, and the
 * target's fork() or pthread_create() fails with EFAULT.
 */
#ifndef PMCI_KERNEL_UPROBE_H
#define PMCI_KERNEL_UPROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Offsets in the file. A semaphore of 0 is none. */
struct pmci_uprobe_site {
	uint64_t offset, semaphore;
};

struct pmci_uprobe_request {
	const char *name; /* for messages */
	const char *path;
	bool on_return;
	const struct pmci_uprobe_site *sites;
	size_t count;
};

struct pmci_uprobe;

/* One tracepoint for all the sites. NULL, with the cause recorded, on failure.
 */
struct pmci_uprobe *pmci_uprobe_register(
    const struct pmci_uprobe_request *request, uint64_t *tracepoint_id);
/*
 * The kernel may swap the inherited events of two tasks at a context switch.
 * When one then exits, it takes the breakpoints out of the other, whose later
 * hits are lost. Either call prevents that, until the probe is removed; both
 * return -1 with the cause recorded.
 *
 * pmci_uprobe_anchor() forbids swaps among a thread and those that inherit from
 * it, and needs pmci_kernel_inherits_sample_read(). pmci_uprobe_spread() keeps
 * the breakpoints in every process that maps the file.
 */
int pmci_uprobe_anchor(
    struct pmci_uprobe *probe, const char *name, int tid, bool threads_only);
int pmci_uprobe_spread(
    struct pmci_uprobe *probe, const char *name, uint64_t id);

/* Takes NULL. A probe that is still open goes once it is closed. */
void pmci_uprobe_remove(struct pmci_uprobe *probe);

#endif
