/* A set's own thread, which changes time slices, cuts slices and drains rings.
 */
#ifndef PMCI_COUNTER_MUX_THREAD_H
#define PMCI_COUNTER_MUX_THREAD_H

#include "pmc/counter/types.h"
#include "pmc/kernel/cpu_rings.h"

/* Starts it, if the set needs one. */
int pmci_mux_thread_prepare(struct pmc_counters *set);
/* Has it drain the rings whenever this one fills up. */
int pmci_wakeup_watch(struct pmc_counters *set, int fd);
/* Opens rings, and watches each. */
int pmci_wakeup_open_rings(
    struct pmc_counters *set, struct pmci_sideband *rings, uint64_t bytes);
/* Call when the set is about to run. */
int pmci_mux_thread_start(struct pmc_counters *set);
/* Closes the descriptors of one that was never started. */
void pmci_mux_thread_close(struct pmc_counters *set);
/* Call without the lock. */
void pmci_mux_thread_end(struct pmc_counters *set);

#endif
