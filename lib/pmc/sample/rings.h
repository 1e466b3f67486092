/* A sampler's rings: how large they are, and which event fds write to each. */
#ifndef PMCI_SAMPLE_RINGS_H
#define PMCI_SAMPLE_RINGS_H

#include "pmc/sample/types.h"

/* Gives every event fd that writes records a ring, and maps new ones as needed.
 */
int pmci_rings_assign(struct pmc_sampler *s);
/* Adds a ring that is not yet mapped. It owns `fd' from now, even on failure.
 */
struct pmci_sampler_ring *pmci_rings_add(
    struct pmc_sampler *s, enum pmci_ring_kind kind, int fd, int cpu);
void pmci_rings_remove(struct pmc_sampler *s, struct pmci_sampler_ring *ring);

#endif
