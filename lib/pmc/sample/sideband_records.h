/* What trackers report: maps, forks, execs, names, exits and switches. */
#ifndef PMCI_SAMPLE_SIDEBAND_RECORDS_H
#define PMCI_SAMPLE_SIDEBAND_RECORDS_H

#include "pmc/sample/raw.h"

int pmci_sideband_take(struct pmc_sampler *s, struct pmci_raw *raw);
/* Before a sample in user mode: makes sure that its process is described. */
int pmci_sideband_meet(struct pmc_sampler *s, const struct pmci_raw *raw);

#endif
