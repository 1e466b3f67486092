/*
 * A set's own thread. It rotates groups, measures how evenly the kernel
 * multiplexes them, and drains rings. A set that needs none of that has none.
 */
#ifndef PMCI_COUNTER_MUX_THREAD_H
#define PMCI_COUNTER_MUX_THREAD_H

#include "pmc/counter/types.h"

/* Call after opening instances. Starts the thread if the set needs one. */
int pmci_mux_thread_prepare(struct pmc_counters *set);
/* Call when the set is about to run. */
int pmci_mux_thread_start(struct pmc_counters *set);
/* Call without the lock. */
void pmci_mux_thread_end(struct pmc_counters *set);

#endif
