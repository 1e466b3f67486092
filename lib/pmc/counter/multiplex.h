/* The library's own multiplexing: whose time slice it is, and for how long. */
#ifndef PMCI_COUNTER_MULTIPLEX_H
#define PMCI_COUNTER_MULTIPLEX_H

#include "pmc/counter/types.h"

/* Chooses the first time slice of a new plan, before any instance is open. */
void pmci_rotation_begin(struct pmc_counters *set);
/* Starts the next time slice, and sets when that ends. */
void pmci_rotation_step(struct pmc_counters *set);
/* Ends a stratum for each event that has had its time slice. */
void pmci_rotation_end_strata(struct pmc_counters *set);
/* Collects first. */
void pmci_rotation_observe(struct pmc_counters *set);

#endif
