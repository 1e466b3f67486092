/* From the kernel's samples to ours. */
#ifndef PMCI_SAMPLE_SAMPLE_RECORDS_H
#define PMCI_SAMPLE_SAMPLE_RECORDS_H

#include "pmc/sample/ring_record.h"

int pmci_sample_take(struct pmc_sampler *s, struct pmci_ring_record *in);

#endif
