/* pmcstat's --topdown: level 1 of the table's tree, from fixed groups. */
#ifndef TOOLS_CATALOG_TOPDOWN_H
#define TOOLS_CATALOG_TOPDOWN_H

#include <libpmc/counters.h>
#include <stdbool.h>
#include <stddef.h>

#include "analysis/metric/topdown.h"

enum { TOPDOWN_INPUTS_MAX = 8 };

enum topdown_share {
	TOPDOWN_RETIRING,
	TOPDOWN_BAD_SPECULATION,
	TOPDOWN_FRONTEND,
	TOPDOWN_BACKEND,
	TOPDOWN_SHARES
};

struct topdown {
	size_t count;
	struct topdown_input {
		char spec[80];
		/* PMC_EVENT_MEMBER, or for a group leader MUX | NO_SPLIT. */
		uint32_t flags;
	} inputs[TOPDOWN_INPUTS_MAX];
	struct topdown_core core;
	const char *notice; /* to show with the shares, or NULL */
};

/* The events to count, in order. On a CPU that lacks them, returns -1 with
 * the failure recorded. */
int topdown_plan(struct topdown *plan);
/*
 * Fractions of the pipeline's slots, from a reading of each input. Returns
 * false, and records nothing, if an input was not counted.
 */
bool topdown_compute(const struct topdown *plan,
    const struct pmc_reading *readings, double shares[TOPDOWN_SHARES]);
/* "retiring", "bad speculation", "frontend bound" or "backend bound". */
const char *topdown_name(enum topdown_share share);

#endif
