/* From a tracer's AUX area to AUX records. */
#ifndef PMCI_SAMPLE_AUX_H
#define PMCI_SAMPLE_AUX_H

#include "pmc/sample/ring_record.h"

/* Delivers, in place, the trace that a PERF_RECORD_AUX tells of. */
int pmci_aux_take(struct pmc_sampler *s, struct pmci_ring_record *in);
/* Pauses the tracers, and delivers what they wrote since the last snapshot. */
int pmci_aux_snapshot(struct pmc_sampler *s, uint64_t now);

#endif
