/* The metrics of this machine, and its answers to what their formulas ask. */
#ifndef ANALYSIS_METRIC_HOST_H
#define ANALYSIS_METRIC_HOST_H

#include "analysis/metric/metric.h"
#include "analysis/metric/topdown.h"

struct metric_host {
	struct metric_table table;
	struct metric_machine
	    machine; /* points here, so this cannot be moved */
	struct topdown_core topdown;

	bool system;    /* events are to be counted on CPUs or cgroups */
	bool core_wide; /* and on all threads of each core */
	struct pmc_catalog_cpu cpu;
	struct string_set specs; /* that have been tried */
	struct event_trial *trials;
	size_t trials_capacity;
	struct string_arena reasons;
};

/* Loads the built-in and imported rows. It is to be closed in any case. */
int metric_host_open(struct metric_host *host, bool system, bool core_wide);
/* Why the event cannot be counted here, or NULL if it can. */
const char *metric_host_lacks(struct metric_host *host, const char *spec);
/*
 * Compiles a row's formula, and sets `missing' if an event cannot be counted.
 * A fault in an imported formula does the same, and is no failure.
 */
int metric_host_compile(struct metric_host *host, const struct metric_row *row,
    struct metric *metric);
void metric_host_close(struct metric_host *host);

#endif
