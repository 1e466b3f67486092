/* What the parts of the region calls share. */
#ifndef PMCI_REGION_H
#define PMCI_REGION_H

#include <sys/types.h>

#include "pmc/region/event_set.h"
#include "pmc/region/tree.h"

struct pmci_region_thread {
	pid_t tid;
	char name[16];
	struct pmci_region_tree tree;
};

/* The totals at one moment. */
struct pmci_region_table {
	const struct pmci_region_events *events;
	/* The sums come first, as thread PMC_REGION_ALL_THREADS. */
	struct pmci_region_thread *threads;
	size_t count;
	uint64_t missed; /* visits that could not be measured */
};

/* On failure too, the caller frees the table. */
int pmci_region_table_take(
    struct pmc_regions *regions, struct pmci_region_table *table);
void pmci_region_table_free(struct pmci_region_table *table);
/* Like pmc_regions_read(), for one of the table's threads. */
int pmci_region_rows(const struct pmci_region_table *table, size_t thread,
    pmc_region_fn *each, void *arg);

#endif
