/* The top-down method's rows: where the pipeline's slots went, on each core. */
#ifndef ANALYSIS_METRIC_TOPDOWN_H
#define ANALYSIS_METRIC_TOPDOWN_H

#include <libpmc/catalog.h>

#include "analysis/metric/table.h"

enum topdown_method {
	TOPDOWN_NONE,
	TOPDOWN_GOLDEN_COVE, /* a slots counter that gives two levels */
	TOPDOWN_ICE_LAKE,    /* one that gives the first */
	TOPDOWN_SKYLAKE,
	TOPDOWN_GRACEMONT,
	TOPDOWN_TREMONT,
	TOPDOWN_ZEN4,
	TOPDOWN_ZEN5,
	TOPDOWN_NEOVERSE_V1,
	TOPDOWN_NEOVERSE_N2
};

struct topdown_core {
	enum topdown_method method;
	const char *pmu;
	unsigned width;     /* slots in a cycle */
	const char *notice; /* to show with the shares, or NULL */
};

/* If the CPU has no method, returns -1 with the failure recorded. */
int topdown_find_core(struct topdown_core *core,
    const struct pmc_catalog_cpu *cpu, const char *option);
/* Records that the CPU has no events for it, and returns -1. */
int topdown_refuse(const struct pmc_catalog_cpu *cpu, const char *option);
/* Adds the tree. With no method, that is level 1, which is `missing'. */
int topdown_add_rows(struct metric_table *table,
    const struct topdown_core *core, const char *missing);

#endif
