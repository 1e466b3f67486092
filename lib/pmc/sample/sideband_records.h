/* Side-band records: maps, forks, execs, names, exits and switches. */
#ifndef PMCI_SAMPLE_SIDEBAND_RECORDS_H
#define PMCI_SAMPLE_SIDEBAND_RECORDS_H

#include "pmc/sample/ring_record.h"

int pmci_sideband_take(struct pmc_sampler *s, struct pmci_ring_record *in);
/* Before a sample in user mode: makes sure that its process is described. */
int pmci_sideband_before_sample(
    struct pmc_sampler *s, const struct pmci_ring_record *in);

#endif
