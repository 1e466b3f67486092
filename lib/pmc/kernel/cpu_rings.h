/* A ring on each CPU, for short records about threads that inherit an event. */
#ifndef PMCI_KERNEL_CPU_RINGS_H
#define PMCI_KERNEL_CPU_RINGS_H

#include <sched.h>

#include "pmc/kernel/ring.h"

struct pmci_sideband_cpu {
	int cpu, fd;
	struct pmci_ring ring;
};

/* A zeroed one is closed. */
struct pmci_sideband {
	struct pmci_sideband_cpu *cpus;
	size_t count;
};

/* The CPUs that have a ring. Offline ones too: they may come back. */
void pmci_sideband_cpus(cpu_set_t *cpus);
/* The number of CPUs that have a ring. */
size_t pmci_sideband_width(void);
/* The rings shrink to fit the locked-memory limit. */
int pmci_sideband_open(struct pmci_sideband *band, uint64_t bytes);
void pmci_sideband_close(struct pmci_sideband *band);
/* Opens an event on a thread for each ring, or none. The caller closes them. */
int pmci_sideband_feed(const struct pmci_sideband *band,
    struct perf_event_attr *attr, pid_t tid, int *fds);
/* False if a ring was full, so that records may be missing. */
bool pmci_sideband_drain(
    struct pmci_sideband *band, pmci_ring_fn *each, void *arg);
/* Drains one ring of short records. False if it was full. */
bool pmci_sideband_drain_ring(
    struct pmci_ring *ring, pmci_ring_fn *each, void *arg);

#endif
