#include "pmc/counter/bias.h"

#include <math.h>

#include "pmc/counter/hit_cost.h"

/* The share of a time slice that hits may take without harm. */
#define HARMLESS 0.025
/* Loads are alike if the lightest is at least this share of the heaviest. */
#define ALIKE 0.9

void
pmci_bias_prepare(const struct pmci_plan *plan)
{
	struct pmci_hit_costs costs = { 0 };

	for (size_t i = 0; i < plan->nmembers; i++) {
		struct pmci_counter *counter = plan->members[i];

		if (counter->sched_group->rotates)
			counter->hit_ns = pmci_hit_cost(&costs, counter->event);
	}
}

static double
load_of(
    const struct pmci_plan *plan, const struct pmci_sched_group *sched_group)
{
	double load = 0;

	for (size_t i = 0; i < sched_group->nmembers; i++) {
		const struct pmci_counter *counter =
		    plan->members[sched_group->first_member + i];

		if (counter->total.running > 0)
			load += counter->hit_ns * (double)counter->total.raw /
			    (double)counter->total.running;
	}
	return load;
}

/*
 * Ungrouped watchpoints that are hit equally often are the exception: the
 * others stay armed while one is changed, so every time slice is as slow as the
 * rest.
 */
bool
pmci_multiplex_is_biased(const struct pmci_plan *plan)
{
	double lightest = INFINITY, heaviest = 0;
	bool single = plan->room.events == UINT32_MAX && plan->nslots > 1;

	for (size_t i = 0; i < plan->nsched_groups; i++) {
		const struct pmci_sched_group *sched_group =
		    &plan->sched_groups[i];
		double load;

		if (!sched_group->rotates)
			continue;
		load = load_of(plan, sched_group);
		lightest = fmin(lightest, load);
		heaviest = fmax(heaviest, load);
		single &= sched_group->cost.slots == 1;
	}
	return heaviest > HARMLESS && !(single && lightest >= ALIKE * heaviest);
}
