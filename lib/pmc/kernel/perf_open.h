/* perf_event_open(2), with its errors explained. */
#ifndef PMCI_KERNEL_PERF_OPEN_H
#define PMCI_KERNEL_PERF_OPEN_H

#include "pmc/kernel/perf_syscall.h"

/*
 * Opens close-on-exec; sets attr->size. Returns the descriptor, or -1 with the
 * kernel's errno and with a cause and remedy that call the event `name'.
 */
int pmci_perf_open(const char *name, struct perf_event_attr *attr, int pid,
    int cpu, int group_fd, unsigned long flags);

#endif
