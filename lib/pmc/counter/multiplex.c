#include "pmc/counter/multiplex.h"

#include <math.h>

#include "base/clock.h"
#include "base/table.h"
#include "pmc/counter/bias.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/correlation.h"
#include "pmc/counter/instance.h"
#include "pmc/target/target.h"

/*
 * Programs are at their most uneven as they start, so time slices start short.
 * They grow as the square root of the target's age: 1.4 ms at one second.
 */
#define SLICE_MIN_NS (100 * NS_PER_US)
#define SLICE_MAX_NS (2500 * NS_PER_US)
#define SLICE_SQUARED_BY_AGE_NS 2000.0
/* While the target sleeps, they grow with its sleep, to spare the machine. */
#define SLICE_IDLE_NS (25 * NS_PER_MS)
enum { IDLE_RATIO = 100 };

/* A time slice lasts at least this many times as long as it takes to change. */
enum { OVERHEAD_RATIO = 10 };

static bool
take(struct pmci_cost *room, const struct pmci_cost *cost)
{
	if (cost->events > room->events ||
	    cost->hw_counters > room->hw_counters || cost->slots > room->slots)
		return false;
	room->events -= cost->events;
	room->hw_counters -= cost->hw_counters;
	room->slots -= cost->slots;
	return true;
}

/*
 * Fills the next time slice from the cursor on. The first scheduling group that
 * is left out starts the time slice after. Returns whether that begins a new
 * round.
 */
static bool
choose(struct pmci_plan *plan, size_t *cursor)
{
	const size_t from = *cursor;
	struct pmci_cost room = plan->room;
	bool left_out = false;

	for (size_t i = 0; i < plan->nsched_groups; i++) {
		const size_t at = (from + i) % plan->nsched_groups;
		struct pmci_sched_group *sched_group = &plan->sched_groups[at];
		struct pmci_cost empty = plan->room;

		sched_group->next =
		    !sched_group->rotates || take(&room, &sched_group->cost);
		if (!sched_group->next && !left_out &&
		    take(&empty, &sched_group->cost)) {
			left_out = true;
			*cursor = at;
		}
	}
	return *cursor <= from;
}

static size_t
find_slot(const struct pmci_plan *plan, const struct pmci_counter *counter)
{
	size_t index = plan->nkernel_events - plan->nslots;

	while (index < plan->nkernel_events - 1 &&
	    plan->kernel_events[index].counter != counter)
		index++;
	return index;
}

static void
set_group_enabled(
    struct pmc_counters *set, struct pmci_sched_group *sched_group, bool on)
{
	struct pmci_plan *plan = &set->plan;

	sched_group->on = on;
	PMCI_EACH_INSTANCE (instance, set)
		pmci_instance_set_group_enabled(
		    plan, instance, sched_group, on);
	for (size_t i = 0;
	     sched_group->cost.slots > 0 && i < sched_group->nmembers; i++) {
		struct pmci_counter *counter =
		    plan->members[sched_group->first_member + i];
		size_t index;

		if (!counter->uses_slot)
			continue;
		index = find_slot(plan, on ? NULL : counter);
		plan->kernel_events[index].counter = counter;
		PMCI_EACH_INSTANCE (instance, set) {
			pmci_instance_set_slot(set, instance, index, on);
			if (!on)
				pmci_collect_slot(set, instance, index);
		}
		if (!on)
			plan->kernel_events[index].counter = NULL;
	}
}

static void
end_slice(struct pmc_counters *set)
{
	struct pmci_plan *plan = &set->plan;
	uint32_t on = 0;

	for (size_t i = 0; i < plan->nsched_groups; i++)
		on += plan->sched_groups[i].rotates && plan->sched_groups[i].on;
	for (size_t i = 0; i < plan->nsched_groups; i++) {
		struct pmci_sched_group *sched_group = &plan->sched_groups[i];

		if (!sched_group->rotates || !sched_group->on)
			continue;
		sched_group->slices++;
		sched_group->parts += 1.0 / on;
		if (!sched_group->next)
			set_group_enabled(set, sched_group, false);
	}
}

static void
start_slice(struct pmc_counters *set)
{
	struct pmci_plan *plan = &set->plan;

	for (size_t i = 0; i < plan->nsched_groups; i++)
		if (!plan->sched_groups[i].on && plan->sched_groups[i].next)
			set_group_enabled(set, &plan->sched_groups[i], true);
}

static uint64_t
next_random(struct pmci_rotation *r)
{
	return hash_mix(++r->random, 0);
}

/* Varied by round, so that it cannot keep in step with a periodic target. */
static uint64_t
next_slice(struct pmc_counters *set, uint64_t age)
{
	struct pmci_rotation *r = &set->rotation;
	uint64_t mean;

	if (set->opts.slice_us > 0)
		return set->opts.slice_us * NS_PER_US;
	mean = (uint64_t)sqrt((double)age * SLICE_SQUARED_BY_AGE_NS);
	mean = min_u64(max_u64(mean, SLICE_MIN_NS), SLICE_MAX_NS);
	mean = max_u64(mean, r->quickest * OVERHEAD_RATIO);
	return mean / 2 + next_random(r) % mean;
}

void
pmci_rotation_begin(struct pmc_counters *set)
{
	struct pmci_rotation *r = &set->rotation;

	if (!set->plan.rotates)
		return;
	pmci_bias_prepare(&set->plan);
	r->cursor = next_random(r) % set->plan.nsched_groups;
	(void)choose(&set->plan, &r->cursor);
	start_slice(set);
	r->slice = next_slice(set, 0);
}

/*
 * The share of the target's time in this round that fell between time slices:
 * what the groups' running times leave over. That is next to none if our thread
 * shared the target's CPU. It is no more than the changes should have taken:
 * while we are preempted between two slices, nothing holds the target up.
 */
static double
gap_share(const struct pmc_counters *set)
{
	const struct pmci_plan *plan = &set->plan;
	double left = 1, most = 0;

	for (size_t i = 0; i < plan->nsched_groups; i++) {
		const struct pmci_sched_group *group = &plan->sched_groups[i];
		const struct pmci_counter *leader =
		    plan->members[group->first_member];
		const struct pmci_raw_count *seen =
		    &leader->strata[PMCI_EXTENT_TOTAL].seen;
		const double enabled =
		    (double)(leader->total.enabled - seen->enabled);

		if (group->slices == 0)
			continue;
		if (enabled <= 0)
			return 0;
		left -= group->parts / group->slices *
		    (double)(leader->total.running - seen->running) / enabled;
		most = fmin(1, (double)set->rotation.changing / enabled);
	}
	return fmax(-most, fmin(left, most));
}

/* A clock runs on while the target is held up. */
static bool
is_clock(const struct pmci_counter *counter)
{
	const struct perf_event_attr *attr = &counter->event->parts[0].attr;

	return attr->type == PERF_TYPE_SOFTWARE &&
	    (attr->config == PERF_COUNT_SW_TASK_CLOCK ||
		attr->config == PERF_COUNT_SW_CPU_CLOCK);
}

static void
end_group_strata(const struct pmci_plan *plan,
    const struct pmci_sched_group *group, enum pmci_extent extent, double gaps)
{
	struct pmci_counter *const *members =
	    plan->members + group->first_member;
	bool ended = true;

	for (size_t i = 0; i < group->nmembers; i++)
		ended &= pmci_strata_add_counts(&members[i]->strata[extent],
		    &members[i]->total,
		    group->rotates && !is_clock(members[i]) ? gaps : 0);
	for (size_t i = 0; ended && i < group->nmembers; i++)
		pmci_correlation_add(plan, members[i], extent);
}

void
pmci_rotation_end_strata(struct pmc_counters *set)
{
	struct pmci_plan *plan = &set->plan;
	const double gaps = gap_share(set);

	for (size_t i = 0; i < plan->nsched_groups; i++) {
		struct pmci_sched_group *group = &plan->sched_groups[i];

		end_group_strata(plan, group, PMCI_EXTENT_TOTAL, gaps);
		end_group_strata(plan, group, PMCI_EXTENT_INTERVAL, gaps);
		group->slices = 0;
		group->parts = 0;
	}
	set->rotation.changing = 0;
}

void
pmci_rotation_observe(struct pmc_counters *set)
{
	/* A failure will come again to the caller's own read. */
	if (pmci_collect(set) == 0)
		pmci_rotation_end_strata(set);
}

static bool
has_called_exec(
    struct pmc_counters *set, struct pmci_set_attachment *attachment)
{
	bool called = attachment->ninstances == 0;

	for (size_t i = 0; i < attachment->ninstances; i++) {
		if (attachment->instances[i].awaits_exec)
			(void)pmci_collect_instance(
			    set, &attachment->instances[i]);
		called |= !attachment->instances[i].awaits_exec;
	}
	return called;
}

/* Exec enables the first groups, so their time slice lasts until then. */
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
	bool last, collected;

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
	last = choose(&set->plan, &r->cursor);
	end_slice(set);
	/*
	 * A read interrupts the target. Within a time slice, it would always be
	 * the same group's. A failure will come again to the caller's own read.
	 */
	collected = last && pmci_collect(set) == 0;
	start_slice(set);
	now = monotonic_ns();
	/* Slowly up and quickly down: we may only have been preempted. */
	r->overhead = min_u64(now - began, r->overhead * 2 + 10 * NS_PER_US);
	r->changing += r->overhead;
	if (r->quickest == 0 || r->overhead < r->quickest)
		r->quickest = r->overhead;
	if (collected)
		pmci_rotation_end_strata(set);
	if (last) {
		if (r->progress != set->plan.members[0]->total.enabled ||
		    r->busy == 0)
			r->busy = now;
		r->progress = set->plan.members[0]->total.enabled;
		r->slice = next_slice(set, now - r->began);
		r->quickest = 0;
		if (set->opts.slice_us == 0)
			r->slice = max_u64(r->slice,
			    min_u64(
				(now - r->busy) / IDLE_RATIO, SLICE_IDLE_NS));
	}
	r->due = now + r->slice;
}
