#include "pmc/counter/bias.h"

#include <math.h>

/* Of a turn's time, the share that hits may take without harm. */
#define HARMLESS 0.05
/* The lightest turn, as a share of the heaviest, where all are alike. */
#define ALIKE 0.9

/*
 * What a hit costs where it is dear: in a VM, a debug exception may exit to the
 * host. Dearer hits come less often, so a low guess would miss the worst cases.
 */
static double
hit_ns(const struct pmci_event *event)
{
	if (event->pool == PMCI_POOL_BREAKPOINT || event->uprobe != NULL)
		return 15000;
	if (event->nparts > 0 &&
	    event->parts[0].attr.type == PERF_TYPE_TRACEPOINT)
		return 200;
	return 0;
}

static double
load_of(const struct pmci_plan *plan, const struct pmci_team *team)
{
	double load = 0;

	for (size_t i = 0; i < team->nmembers; i++) {
		const struct pmci_entry *entry =
		    plan->members[team->member + i];

		if (entry->total.running > 0)
			load += hit_ns(entry->event) *
			    (double)entry->total.raw /
			    (double)entry->total.running;
	}
	return load;
}

/*
 * Lone watchpoints that are hit equally often are the exception: the others
 * stay armed while one is changed, so every turn is as slow as the rest.
 */
bool
pmci_turns_drag(const struct pmci_plan *plan)
{
	double lightest = INFINITY, heaviest = 0;
	bool lone = plan->room.events == UINT32_MAX && plan->nslots > 1;

	for (size_t i = 0; i < plan->nteams; i++) {
		const struct pmci_team *team = &plan->teams[i];
		double load;

		if (!team->rotates)
			continue;
		load = load_of(plan, team);
		lightest = fmin(lightest, load);
		heaviest = fmax(heaviest, load);
		lone &= team->cost.slots == 1;
	}
	return heaviest > HARMLESS && !(lone && lightest >= ALIKE * heaviest);
}
