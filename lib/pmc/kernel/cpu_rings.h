/* A ring on each CPU, for short records about threads that inherit an event. */
#ifndef PMCI_KERNEL_CPU_RINGS_H
#define PMCI_KERNEL_CPU_RINGS_H

#include <sched.h>

#include "pmc/kernel/ring.h"

struct pmci_cpu_ring {
	int cpu, fd;
	struct pmci_ring ring;
};

/* A zeroed one is closed. */
struct pmci_cpu_rings {
	struct pmci_cpu_ring *cpus;
	size_t count;
};

/* The CPUs that have a ring. Offline ones too: they may come back. */
void pmci_cpu_rings_cpus(cpu_set_t *cpus);
/* The number of CPUs that have a ring. */
size_t pmci_cpu_rings_count(void);
/* The rings shrink to fit the locked-memory limit. */
int pmci_cpu_rings_open(struct pmci_cpu_rings *rings, uint64_t bytes);
void pmci_cpu_rings_close(struct pmci_cpu_rings *rings);
/* Opens an event on a thread for each ring, or none. The caller closes them. */
int pmci_cpu_rings_attach(const struct pmci_cpu_rings *rings,
    struct perf_event_attr *attr, pid_t tid, int *fds);
/* False if a ring was full, so that records may be missing. */
bool pmci_cpu_rings_drain(
    struct pmci_cpu_rings *rings, pmci_ring_fn *each, void *arg);
/* Drains one ring of short records. False if it was full. */
bool pmci_cpu_rings_drain_one(
    struct pmci_ring *ring, pmci_ring_fn *each, void *arg);

#endif
