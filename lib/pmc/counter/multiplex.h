/* The library's own multiplexing: whose turn it is, and for how long. */
#ifndef PMCI_COUNTER_MULTIPLEX_H
#define PMCI_COUNTER_MULTIPLEX_H

#include "pmc/counter/types.h"

/* Chooses the first turn of a new plan, before any site is open. */
void pmci_rotation_begin(struct pmc_counters *set);
/* Starts the next turn, and sets when that ends. */
void pmci_rotation_step(struct pmc_counters *set);
/* Ends a stratum for each event that has had its turn. */
void pmci_rotation_cut(struct pmc_counters *set);
/* Collects first. */
void pmci_rotation_observe(struct pmc_counters *set);

#endif
