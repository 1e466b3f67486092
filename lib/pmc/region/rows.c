/* A table of regions, handed out row by row. */
#include <errno.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/region/region.h"

void
pmci_region_table_free(struct pmci_region_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		pmci_region_tree_free(&table->threads[i].tree);
	free(table->threads);
}

int
pmci_region_rows(const struct pmci_region_table *table, size_t thread,
    pmc_region_fn *each, void *arg)
{
	const struct pmci_region_thread *of = &table->threads[thread];
	const struct pmc_event_info *events[PMC_REGION_EVENTS_MAX];
	const struct pmc_reading *pointers[PMC_REGION_EVENTS_MAX];
	struct pmc_reading readings[PMC_REGION_EVENTS_MAX];
	struct pmc_region_row row = { .size = sizeof(row),
		.tid = of->tid,
		.thread_name = of->name,
		.nevents = (uint32_t)table->events->count,
		.events = events,
		.readings = pointers };
	int rc = 0;

	for (const struct pmci_region_node *node = of->tree.first_root;
	     node != NULL && rc == 0; node = pmci_region_next(node)) {
		row.name = node->name;
		row.depth = node->depth;
		row.calls = node->calls;
		row.wall_ns = node->wall_ns;
		row.min_ns = node->durations.least;
		row.median_ns = pmci_histogram_percentile(&node->durations, 50);
		row.p99_ns = pmci_histogram_percentile(&node->durations, 99);
		row.max_ns = node->durations.most;
		row.missed = table->missed;
		for (size_t i = 0; i < row.nevents; i++) {
			const struct pmci_region_count *count =
			    &node->counts[i];

			(void)pmc_estimate(count->raw, count->enabled,
			    min_u64(count->running, count->enabled),
			    &readings[i], sizeof(readings[i]));
			if (node->calls == 0) {
				readings[i].status = PMC_STATUS_NOT_COUNTED;
				readings[i].reason =
				    "the region has not yet ended";
			}
			events[i] = &table->events->info[i];
			pointers[i] = &readings[i];
		}
		rc = each(arg, &row);
	}
	return rc;
}

int
pmc_regions_read(struct pmc_regions *regions, pmc_region_fn *each, void *arg)
{
	struct pmci_region_table table;
	int rc;

	if (each == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the callback is NULL");
	rc = pmci_region_table_take(regions, &table);
	for (size_t i = 0; rc == 0 && i < table.count; i++)
		rc = pmci_region_rows(&table, i, each, arg);
	pmci_region_table_free(&table);
	return rc;
}
