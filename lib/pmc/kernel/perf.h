/* perf_event_open(2), with refusals explained. */
#ifndef PMCI_KERNEL_PERF_H
#define PMCI_KERNEL_PERF_H

#include <linux/perf_event.h>

/*
 * Opens close-on-exec; sets attr->size. Returns the descriptor, or -1 with the
 * kernel's errno and with a cause and remedy that call the event `name'.
 */
int pmci_perf_open(const char *name, struct perf_event_attr *attr, int pid,
    int cpu, int group_fd, unsigned long flags);

/* kernel.perf_event_paranoid, or INT_MAX if it cannot be read. */
int pmci_perf_paranoid(void);

#endif
