/* Making and ending a sampler, and its thread if it has one. */
#ifndef PMCI_SAMPLE_LIFETIME_H
#define PMCI_SAMPLE_LIFETIME_H

#include "pmc/sample/types.h"

/*
 * Leaves the gate, and ends a sampler that was released inside it, unless this
 * is a call from the callback. Keeps errno.
 */
void pmci_sampler_leave(struct pmc_sampler *s);

#endif
