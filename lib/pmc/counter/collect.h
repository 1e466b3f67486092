/* Moving what the kernel has counted into a set's totals. */
#ifndef PMCI_COUNTER_COLLECT_H
#define PMCI_COUNTER_COLLECT_H

#include "pmc/counter/types.h"

/* Moves a figure on, never back. Returns by how much. */
static inline uint64_t
pmci_advance(uint64_t *last, uint64_t now)
{
	const uint64_t step = now > *last ? now - *last : 0;

	*last += step;
	return step;
}

/* What is read while the set is not running is thrown away. */
int pmci_collect(struct pmc_counters *set);
int pmci_collect_instance(
    struct pmc_counters *set, struct pmci_instance *instance);
void pmci_collect_slot(const struct pmc_counters *set,
    struct pmci_instance *instance, size_t index);

#endif
