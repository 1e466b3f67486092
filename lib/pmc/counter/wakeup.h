/* What wakes a set's own thread: its rings filling up, a timeout or a call. */
#ifndef PMCI_COUNTER_WAKEUP_H
#define PMCI_COUNTER_WAKEUP_H

#include "pmc/counter/types.h"
#include "pmc/kernel/cpu_rings.h"

#define PMCI_NEVER UINT64_MAX

/* Opens the descriptors that the thread sleeps on, unless they are open. */
int pmci_wakeup_open(struct pmc_counters *set);
/* Has the thread drain the rings whenever this event's fills up. */
int pmci_wakeup_watch(struct pmc_counters *set, int fd);
/* Opens a ring on each CPU, and watches them all. */
int pmci_wakeup_open_rings(
    struct pmc_counters *set, struct pmci_cpu_rings *rings, uint64_t bytes);
/* Sleeps until a monotonic time, without the lock. True if woken earlier. */
bool pmci_wakeup_wait(int epoll, uint64_t due);
/* The thread must not be running. */
void pmci_wakeup_close(struct pmc_counters *set);

#endif
