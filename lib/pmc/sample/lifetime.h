/* Making and ending a sampler, and its thread if it has one. */
#ifndef PMCI_SAMPLE_LIFETIME_H
#define PMCI_SAMPLE_LIFETIME_H

#include "pmc/sample/types.h"

/*
 * Unlocks the sampler, and frees it if it was released meanwhile, unless this
 * is a call from the callback. Keeps errno.
 */
void pmci_sampler_unlock(struct pmc_sampler *s);

#endif
