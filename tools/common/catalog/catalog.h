/*
 * What can be measured here: -L, -u, --import-events, --doctor and the events
 * of --topdown. Calls return 0, or -1 with the failure recorded.
 */
#ifndef TOOLS_CATALOG_CATALOG_H
#define TOOLS_CATALOG_CATALOG_H

#include <libpmc/counters.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

/* -L: "\tNAME" for each event. */
int catalog_list(FILE *out);
/* -u: "NAME:\tdescription" for each name that contains `text', in any case. */
int catalog_describe(FILE *out, const char *text);
/* --import-events: converts a pmu-events folder, and says what it wrote. */
int catalog_import(FILE *out, const char *directory);
/* --doctor: tries each feature. What does not work is no failure. */
int catalog_doctor(FILE *out, bool json);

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
		uint32_t
		    flags; /* PMC_EVENT_MEMBER, or a leader's MUX | NO_SPLIT */
		/* What a unit of it, per unit of its leader, adds to each
		 * share. */
		double weight[TOPDOWN_SHARES];
	} inputs[TOPDOWN_INPUTS_MAX];
	double base[TOPDOWN_SHARES];
	const char *notice; /* to show with the shares, or NULL */
};

/* The events to count, in order. Fails on a CPU that lacks them. */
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
