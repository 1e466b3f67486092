/* Kernel groups: one for each attachment, thread and CPU. */
#ifndef PMCI_SAMPLE_KERNEL_GROUPS_H
#define PMCI_SAMPLE_KERNEL_GROUPS_H

#include "pmc/sample/types.h"

/* The descriptors that the caller's events in a group take on one CPU. */
size_t pmci_sampler_group_parts(const struct pmc_sampler *s, int group);
/*
 * Opens the attachment's events on a CPU, disabled, for a thread or (with -1)
 * for the attachment's CPU or cgroup. Where none counts there, opens nothing.
 */
int pmci_sampler_group_open(struct pmc_sampler *s, struct pmci_attachment *a,
    pid_t pid, pid_t tid, int cpu);
/* Closes the kernel group that *link points to, and unlinks it. Keeps errno. */
void pmci_sampler_group_close(
    struct pmc_sampler *s, struct pmci_sampler_group **link);
/* Only a security policy refuses this. */
int pmci_sampler_group_enable(const struct pmci_sampler_group *kg, bool enable);

/* Whether it needs a hardware counter whenever its target runs. */
bool pmci_sampler_group_competes(const struct pmci_sampler_group *kg);

/*
 * A pinned group that loses its counters enters the error state, where its
 * times stand still. A read shows that state only until the thread exits, and
 * never for a thread that inherited the group. So a thread with such groups
 * also gets a timer: a dummy event whose enabled time they should reach.
 *
 * Call this when the thread's groups have been opened on every CPU.
 */
int pmci_timer_open(
    const struct pmc_sampler *s, struct pmci_attachment *a, pid_t tid);
/* Timers are enabled after their groups, and disabled before them. */
void pmci_timers_enable(const struct pmci_attachment *a, bool enable);
/* The enabled time, or 0 if it cannot be read. */
uint64_t pmci_timer_read(const struct pmci_sampler_group *kg);

#endif
