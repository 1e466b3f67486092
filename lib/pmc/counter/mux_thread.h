/* A set's own thread, which changes turns, cuts slices and drains rings. */
#ifndef PMCI_COUNTER_MUX_THREAD_H
#define PMCI_COUNTER_MUX_THREAD_H

#include "pmc/counter/types.h"
#include "pmc/kernel/cpu_rings.h"

/* Starts it, if the set needs one. */
int pmci_monitor_prepare(struct pmc_counters *set);
/* Has it drain the rings whenever this one fills up. */
int pmci_monitor_watch(struct pmc_counters *set, int fd);
/* Opens rings, and watches each. */
int pmci_monitor_open_band(
    struct pmc_counters *set, struct pmci_sideband *band, uint64_t bytes);
/* Call when the set is about to run. */
int pmci_monitor_start(struct pmc_counters *set);
/* Closes the descriptors of one that was never started. */
void pmci_monitor_close(struct pmc_counters *set);
/* Call without the lock. */
void pmci_monitor_end(struct pmc_counters *set);

#endif
