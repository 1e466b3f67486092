/*
 * Detecting that a CPU has gone offline, even if it is back already. The kernel
 * then stops for good the events of that CPU and of cgroups on it, so the
 * enabled time of a dummy event there stands still.
 */
#ifndef PMCI_KERNEL_CPU_WATCH_H
#define PMCI_KERNEL_CPU_WATCH_H

#include <stdbool.h>
#include <stdint.h>

struct pmci_cpu_watch {
	int fd;              /* -1 if closed */
	uint64_t enabled_ns; /* of the dummy event, at the last check */
	uint64_t online_at; /* the last monotonic time at which the CPU was seen
			       online */
};

/*
 * Call before opening the events that it is to watch over. Fails with -1 and
 * errno alone, which is ENODEV if the CPU is offline or still starting.
 */
int pmci_cpu_watch_open(struct pmci_cpu_watch *watch, int cpu);
/* If the CPU has been offline since the open, `online_at' is when it went. */
bool pmci_cpu_watch_went_offline(struct pmci_cpu_watch *watch);
/* Harmless if it is closed. Leaves the times as they are. */
void pmci_cpu_watch_close(struct pmci_cpu_watch *watch);

#endif
