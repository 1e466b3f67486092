/* Kernel groups: one for each attachment, thread and CPU. */
#ifndef PMCI_SAMPLE_KERNEL_GROUPS_H
#define PMCI_SAMPLE_KERNEL_GROUPS_H

#include "pmc/sample/types.h"

/*
 * Opens the attachment's events on a CPU, disabled, for a thread or (with -1)
 * for the attachment's CPU or cgroup. Where none counts there, opens nothing.
 */
int pmci_binding_open(struct pmc_sampler *s, struct pmci_attachment *a,
    pid_t pid, pid_t tid, int cpu);
/* Closes the binding that *link points to, and unlinks it. Keeps errno. */
void pmci_binding_close(struct pmc_sampler *s, struct pmci_binding **link);
/* Only a security policy refuses this. */
int pmci_binding_enable(const struct pmci_binding *b, bool enable);

#endif
