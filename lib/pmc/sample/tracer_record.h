/* The TRACER record: what a decoder must know of the machine that traced. */
#ifndef PMCI_SAMPLE_TRACER_RECORD_H
#define PMCI_SAMPLE_TRACER_RECORD_H

#include "pmc/sample/types.h"

int pmci_tracer_deliver(struct pmc_sampler *s,
    const struct pmci_sampler_event *e, uint64_t time_ns);
/* Delivers the first tracer's record again, if there is one: clocks drift
 * apart. */
int pmci_tracer_deliver_time(struct pmc_sampler *s, uint64_t time_ns);

#endif
