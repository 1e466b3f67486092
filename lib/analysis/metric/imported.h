/* A vendor's metrics, from the entries of Linux's pmu-events tables. */
#ifndef ANALYSIS_METRIC_IMPORTED_H
#define ANALYSIS_METRIC_IMPORTED_H

#include <jansson.h>
#include <libpmc/catalog.h>
#include <limits.h>

#include "analysis/metric/table.h"

/* What decides whether a MetricConstraint applies. */
struct metric_constraints {
	bool watchdog, smt;
};

/* Where this CPU's imported entries are kept, as a JSON array. */
bool metric_import_path(char path[PATH_MAX], const struct pmc_catalog_cpu *cpu);
/* Whether the entry is a metric, and not just an event. */
bool metric_is_entry(const json_t *entry);
/* Adds a row for each metric in the array. */
int metric_add_entries(struct metric_table *table, const json_t *entries,
    struct metric_constraints constraints);
/* The same for the array in a file. One that is absent has none. */
int metric_add_imported(struct metric_table *table, const char *path,
    struct metric_constraints constraints);

#endif
