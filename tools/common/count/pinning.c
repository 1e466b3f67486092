#include "common/count/pinning.h"

#include <libpmc/counters.h>
#include <string.h>

/* A sampled event is pinned, but is outside the limit of --counters. */
static bool
takes_a_counter(
    const struct run_request *request, const struct event_request *event)
{
	return event->use == USE_COUNT ||
	    (event->use == USE_SAMPLE && request->count.counter_limit == 0);
}

static struct pmc_target
trial_target(const struct event_request *event)
{
	struct pmc_target target = { .size = sizeof(target),
		.kind = event->system ? PMC_TARGET_CPU : PMC_TARGET_THREAD };

	while (event->system && target.id < CPU_SETSIZE - 1 &&
	    !CPU_ISSET((size_t)target.id, &event->cpus))
		target.id++;
	return target;
}

/* Whether libpmc can pin, all at once, the events that are marked pinned. */
static bool
pinned_events_fit(
    const struct run_request *request, const enum placement *placements)
{
	struct pmc_counters *set =
	    pmc_counters_create(&(struct pmc_counters_opts) {
		.size = sizeof(struct pmc_counters_opts),
		.limit = request->count.counter_limit });
	struct pmc_target target = { .size = sizeof(target),
		.kind = PMC_TARGET_THREAD };
	bool fit = set != NULL;

	for (size_t i = 0; fit && i < request->events.count; i++) {
		const struct event_request *event = &request->events.items[i];
		struct pmc_event_opts opts = { .size = sizeof(opts),
			.flags = event->system ? PMC_EVENT_SYSTEM : 0,
			.filter = event->filter };

		if (placements[i] != PLACE_PINNED ||
		    !takes_a_counter(request, event))
			continue;
		if (event->role == GROUP_MEMBER &&
		    placements[i - 1] == PLACE_PINNED)
			opts.flags |= PMC_EVENT_MEMBER;
		if (event->system)
			target = trial_target(event);
		fit = pmc_counters_add(set, event->spec, &opts) >= 0;
	}
	fit = fit && pmc_counters_attach(set, &target) == 0;
	pmc_counters_release(set);
	return fit;
}

static void
place_group(const struct event_list *events, enum placement *placements,
    unsigned group, enum placement placement)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->items[i].group == group)
			placements[i] = placement;
}

static void
pin_what_fits(const struct run_request *request, enum placement *placements)
{
	const struct event_list *events = &request->events;

	for (size_t i = 0; i < events->count; i++)
		placements[i] = events->items[i].use == USE_COUNT ?
		    PLACE_SINGLY :
		    PLACE_PINNED;
	for (size_t i = 0; i < events->count; i++) {
		const struct event_request *leader = &events->items[i];

		if (leader->role == GROUP_MEMBER || leader->use != USE_COUNT)
			continue;
		place_group(events, placements, leader->group, PLACE_PINNED);
		if (!pinned_events_fit(request, placements))
			place_group(
			    events, placements, leader->group, PLACE_SINGLY);
	}
}

/* Whether some event is left over, and each such can count beside the pinned.
 */
static bool
the_rest_can_multiplex(
    const struct run_request *request, enum placement *placements)
{
	bool any = false;

	for (size_t i = 0; i < request->events.count; i++) {
		if (placements[i] != PLACE_SINGLY)
			continue;
		placements[i] = PLACE_PINNED;
		any = (request->events.items[i].flags & PMC_EVENT_NO_SPLIT) ==
			0 &&
		    pinned_events_fit(request, placements);
		placements[i] = PLACE_SINGLY;
		if (!any)
			break;
	}
	return any;
}

void
pinning_choose(const struct run_request *request, enum placement *placements)
{
	/* Each cgroup would pin counters of its own on every CPU. */
	if (!request->count.keep_counters || request->target.cgroups.count > 1)
		return;
	pin_what_fits(request, placements);
	if (!the_rest_can_multiplex(request, placements))
		memset(
		    placements, 0, request->events.count * sizeof(*placements));
}
