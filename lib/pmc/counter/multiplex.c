#include "pmc/counter/multiplex.h"

#include "base/clock.h"
#include "base/table.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/instance.h"
#include "pmc/target/target.h"

/*
 * Programs are at their most uneven as they start, so turns start short. They
 * grow with the target's age, until changing them costs it about 1%.
 */
#define SLICE_MIN_NS (200 * NS_PER_US)
#define SLICE_MAX_NS (2500 * NS_PER_US)
enum { AGE_RATIO = 100 };
/* They grow likewise while it sleeps, to spare the machine. */
#define SLICE_IDLE_NS (25 * NS_PER_MS)

/* A turn lasts at least this many times as long as it takes to change. */
enum { EFFORT_RATIO = 10 };

static bool
take(struct pmci_cost *room, const struct pmci_cost *cost)
{
	if (cost->events > room->events || cost->counters > room->counters ||
	    cost->slots > room->slots)
		return false;
	room->events -= cost->events;
	room->counters -= cost->counters;
	room->slots -= cost->slots;
	return true;
}

/*
 * Fills the next turn from the cursor on. The first team that is left out
 * starts the turn after. Returns whether that begins a new round.
 */
static bool
choose(struct pmci_plan *plan, size_t *cursor)
{
	const size_t from = *cursor;
	struct pmci_cost room = plan->room;
	bool left_out = false;

	for (size_t i = 0; i < plan->nteams; i++) {
		const size_t at = (from + i) % plan->nteams;
		struct pmci_team *team = &plan->teams[at];
		struct pmci_cost empty = plan->room;

		team->next = !team->rotates || take(&room, &team->cost);
		if (!team->next && !left_out && take(&empty, &team->cost)) {
			left_out = true;
			*cursor = at;
		}
	}
	return *cursor <= from;
}

static size_t
find_slot(const struct pmci_plan *plan, const struct pmci_entry *entry)
{
	size_t lane = plan->nlanes - plan->nslots;

	while (lane < plan->nlanes - 1 && plan->lanes[lane].entry != entry)
		lane++;
	return lane;
}

static void
switch_team(struct pmc_counters *set, struct pmci_team *team, bool on)
{
	struct pmci_plan *plan = &set->plan;

	team->on = on;
	PMCI_EACH_SITE (site, set)
		pmci_site_switch(plan, site, team, on);
	for (size_t i = 0; team->cost.slots > 0 && i < team->nmembers; i++) {
		struct pmci_entry *entry = plan->members[team->member + i];
		size_t lane;

		if (!entry->slotted)
			continue;
		lane = find_slot(plan, on ? NULL : entry);
		plan->lanes[lane].entry = entry;
		PMCI_EACH_SITE (site, set) {
			pmci_site_aim(set, site, lane, on);
			if (!on)
				pmci_collect_slot(set, site, lane);
		}
		if (!on)
			plan->lanes[lane].entry = NULL;
	}
}

static bool
change_turn(struct pmc_counters *set)
{
	struct pmci_plan *plan = &set->plan;
	const bool last = choose(plan, &set->rotation.cursor);

	for (size_t i = 0; i < plan->nteams; i++)
		if (plan->teams[i].on && !plan->teams[i].next)
			switch_team(set, &plan->teams[i], false);
	for (size_t i = 0; i < plan->nteams; i++)
		if (!plan->teams[i].on && plan->teams[i].next)
			switch_team(set, &plan->teams[i], true);
	return last;
}

static uint64_t
next_random(struct pmci_rotation *r)
{
	return hash_mix(++r->random, 0);
}

/* Varied by round, so that no rhythm of the target's keeps in step. */
static uint64_t
next_slice(struct pmc_counters *set, uint64_t age)
{
	struct pmci_rotation *r = &set->rotation;
	uint64_t mean;

	if (set->opts.slice_us > 0)
		return set->opts.slice_us * NS_PER_US;
	mean = min_u64(max_u64(age / AGE_RATIO, SLICE_MIN_NS), SLICE_MAX_NS);
	mean = max_u64(mean, r->effort * EFFORT_RATIO);
	return mean / 2 + next_random(r) % mean;
}

void
pmci_rotation_begin(struct pmc_counters *set)
{
	struct pmci_rotation *r = &set->rotation;

	if (!set->plan.rotates)
		return;
	r->cursor = next_random(r) % set->plan.nteams;
	(void)change_turn(set);
	r->slice = next_slice(set, 0);
}

void
pmci_rotation_cut(struct pmc_counters *set)
{
	for (size_t i = 0; i < set->plan.nmembers; i++) {
		struct pmci_entry *entry = set->plan.members[i];

		pmci_slices_note(&entry->slices, &entry->total);
	}
}

void
pmci_rotation_observe(struct pmc_counters *set)
{
	/* A failure will come again to the caller's own read. */
	if (pmci_collect(set) == 0)
		pmci_rotation_cut(set);
}

static bool
has_called_exec(
    struct pmc_counters *set, struct pmci_set_attachment *attachment)
{
	bool called = attachment->nsites == 0;

	for (size_t i = 0; i < attachment->nsites; i++) {
		if (attachment->sites[i].waiting)
			(void)pmci_collect_site(set, &attachment->sites[i]);
		called |= !attachment->sites[i].waiting;
	}
	return called;
}

/* The first turn's events are to go on at exec, so it lasts until then. */
static bool
awaits_exec(struct pmc_counters *set)
{
	for (struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		if (t->target.on_exec && !has_called_exec(set, t) &&
		    pmci_target_alive(&t->target))
			return true;
	return false;
}

void
pmci_rotation_step(struct pmc_counters *set)
{
	struct pmci_rotation *r = &set->rotation;
	uint64_t began, now;
	bool last;

	if (awaits_exec(set)) {
		now = monotonic_ns();
		r->awaited = true;
		r->due = now + next_slice(set, now - r->began);
		return;
	}
	began = monotonic_ns();
	if (r->awaited)
		r->began = began;
	r->awaited = false;
	last = change_turn(set);
	now = monotonic_ns();
	/* Slowly up and quickly down: we may only have been preempted. */
	r->effort = min_u64(now - began, r->effort * 2 + 10 * NS_PER_US);
	if (last) {
		pmci_rotation_observe(set);
		if (r->progress != set->plan.members[0]->total.enabled ||
		    r->busy == 0)
			r->busy = now;
		r->progress = set->plan.members[0]->total.enabled;
		r->slice = next_slice(set, now - r->began);
		if (set->opts.slice_us == 0)
			r->slice = max_u64(r->slice,
			    min_u64(
				(now - r->busy) / AGE_RATIO, SLICE_IDLE_NS));
	}
	r->due = now + r->slice;
}
