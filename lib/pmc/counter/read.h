/* From a set's totals to readings. */
#ifndef PMCI_COUNTER_READ_H
#define PMCI_COUNTER_READ_H

#include "pmc/counter/types.h"

/* pmc_counters_read() by system calls. It takes the lock. */
int pmci_read_totals(struct pmc_counters *set, struct pmc_reading *readings,
    size_t n, size_t reading_size);
/* Reads the totals or, with `interval', what has been added since it last did.
 */
int pmci_read_set(struct pmc_counters *set, struct pmc_reading *readings,
    size_t n, size_t reading_size, bool interval);
/* Call when the attachments have changed. */
void pmci_read_prepare(struct pmc_counters *set);
/* A reading of some part of a counter's total, with no bounds. */
void pmci_read_part(const struct pmc_counters *set,
    const struct pmci_counter *counter, const struct pmci_raw_count *part,
    struct pmc_reading *reading);

#endif
