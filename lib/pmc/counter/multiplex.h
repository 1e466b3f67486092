/* The library's own multiplexing: which groups run next, and for how long. */
#ifndef PMCI_COUNTER_MULTIPLEX_H
#define PMCI_COUNTER_MULTIPLEX_H

#include "pmc/counter/types.h"

/* Chooses the first groups of a new plan, before any instance is open. */
void pmci_rotation_begin(struct pmc_counters *set);
/* Starts the next time slice, and sets when that ends. */
void pmci_rotation_step(struct pmc_counters *set);
/* Ends a stratum for each counter that has both run and waited in it. */
void pmci_rotation_end_strata(struct pmc_counters *set);
/* Collects, and then ends strata. */
void pmci_rotation_observe(struct pmc_counters *set);

#endif
