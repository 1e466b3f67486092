/* Draining a sampler's rings in time order. */
#ifndef PMCI_SAMPLE_MERGE_H
#define PMCI_SAMPLE_MERGE_H

#include "pmc/sample/types.h"

/*
 * Delivers the records up to `horizon', a time that has already passed. What
 * caused such a record, on any CPU, was in its ring by then.
 */
int pmci_merge(struct pmc_sampler *s, uint64_t horizon);
/* Delivers losses that no record has told of. Gather the totals first. */
int pmci_merge_losses(struct pmc_sampler *s, uint64_t now);

#endif
