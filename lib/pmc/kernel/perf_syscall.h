/* perf_event_open(2) itself. Nothing here records a cause of failure. */
#ifndef PMCI_KERNEL_PERF_SYSCALL_H
#define PMCI_KERNEL_PERF_SYSCALL_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* A period for trial opens, which no driver finds too short. */
enum { PMCI_TRIAL_PERIOD = 1 << 20 };

/* Opens close-on-exec; sets attr->size. A failure sets errno alone. */
int pmci_perf_open_quietly(struct perf_event_attr *attr, int pid, int cpu,
    int group_fd, unsigned long flags);
/* Opens the event disabled and closes it. Returns 0, or the kernel's errno. */
int pmci_perf_try(const struct perf_event_attr *attr, int pid, int cpu);

/*
 * Whether the caller may now count in user mode, or in the kernel as well: 0,
 * or the errno of the refusal. One system call, which opens nothing.
 */
int pmci_perf_access(bool kernel);

/* kernel.perf_event_paranoid, or INT_MAX if it cannot be read. */
int pmci_perf_paranoid(void);

/* An event that counts nothing, that any user may open, on CLOCK_MONOTONIC. */
struct perf_event_attr pmci_dummy_attr(void);

#endif
