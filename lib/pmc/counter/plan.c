#include "pmc/counter/plan.h"

#include <errno.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/counter/capacity.h"
#include "pmc/kernel/cpu.h"

struct plan_builder {
	struct pmci_plan *plan;
	const struct pmci_plan_limits *limits;
	struct pmci_cost room; /* for one MUX scheduling group */
};

static bool
is_mux(const struct pmci_counter *counter)
{
	return (counter->flags & PMC_EVENT_MUX) != 0;
}

static bool
may_split(const struct pmci_counter *counter)
{
	return is_mux(counter) && (counter->flags & PMC_EVENT_NO_SPLIT) == 0;
}

/* It counts for a whole package, on a PMU that groups with no other. */
static bool
is_package_wide(const struct pmci_counter *counter)
{
	return counter->event->pool == PMCI_POOL_UNCORE ||
	    (counter->event->pool != PMCI_POOL_CORE &&
		counter->event->parts[0].some_cpus);
}

static bool
is_software(const struct pmci_counter *counter)
{
	return counter->event->pool != PMCI_POOL_CORE &&
	    !is_package_wide(counter);
}

/* The CPUs on whose type of core none of the counters can count. */
static void
find_unsupported_cpus(
    struct pmci_counter *const *counters, size_t n, cpu_set_t *unsupported)
{
	bool by_core_type = false;

	CPU_ZERO(unsupported);
	for (size_t i = 0; i < n; i++) {
		const struct pmci_event *event = counters[i]->event;

		if (event->pool != PMCI_POOL_CORE || !event->parts[0].some_cpus)
			continue;
		if (!by_core_type && pmci_cpu_online(unsupported) < 0)
			CPU_ZERO(unsupported);
		by_core_type = true;
		for (size_t p = 0; p < event->nparts; p++) {
			CPU_OR(unsupported, unsupported, &event->parts[p].cpus);
			CPU_XOR(
			    unsupported, unsupported, &event->parts[p].cpus);
		}
	}
}

static struct pmci_cost
cost_of(struct pmci_counter *const *counters, size_t n)
{
	struct pmci_cost cost = { .hw_counters =
				      pmci_capacity_needed(counters, n) };

	for (size_t i = 0; i < n; i++) {
		cost.events += !pmci_counter_counts_records(counters[i]);
		cost.slots += counters[i]->uses_slot;
	}
	return cost;
}

static bool
fits(struct pmci_counter *const *counters, size_t n,
    const struct pmci_cost *room)
{
	const struct pmci_cost cost = cost_of(counters, n);
	size_t size = 0;

	for (size_t i = 0; i < n; i++)
		size +=
		    is_software(counters[i]) ? counters[i]->event->nparts : 1;
	return size <= PMCI_GROUP_SIZE_MAX && cost.events <= room->events &&
	    cost.slots <= room->slots && pmci_capacity_allows(counters, n);
}

static int
too_big(const struct pmci_counter *leader, size_t n)
{
	(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
	    "the %zu events of the group led by %s cannot all be counted at once",
	    n, leader->info.name);
	return pmci_remedy(
	    "make the group smaller, or let it be multiplexed and split");
}

static int
add_kernel_group(
    struct pmci_plan *plan, const cpu_set_t *cpus, int unsupported_cpu)
{
	if (!ARRAY_RESERVE(plan->kernel_groups, plan->kernel_groups_capacity,
		plan->nkernel_groups + 1))
		return pmci_no_memory();
	plan->kernel_groups[plan->nkernel_groups++] =
	    (struct pmci_kernel_group) { plan->nkernel_events, 0, cpus,
		    unsupported_cpu };
	plan->sched_groups[plan->nsched_groups - 1].nkernel_groups++;
	return 0;
}

static int
add_kernel_event(struct pmci_plan *plan, struct pmci_counter *counter,
    const struct pmci_event_part *part)
{
	if (!ARRAY_RESERVE(plan->kernel_events, plan->kernel_events_capacity,
		plan->nkernel_events + 1))
		return pmci_no_memory();
	plan->kernel_events[plan->nkernel_events++] =
	    (struct pmci_kernel_event) { counter, part };
	return 0;
}

static bool
same_pmu(const struct pmci_counter *counter, const struct pmci_event_part *a,
    const struct pmci_event_part *b)
{
	if (is_package_wide(counter))
		return a->attr.type == b->attr.type;
	return !a->some_cpus || !b->some_cpus || CPU_EQUAL(&a->cpus, &b->cpus);
}

/* The members' parts that are on the same PMU as `key', and all software. */
static int
group_parts(struct pmci_plan *plan, const struct pmci_sched_group *sched_group,
    const struct pmci_event_part *key)
{
	const size_t first = plan->nkernel_events;

	if (add_kernel_group(plan,
		key != NULL && key->some_cpus ? &key->cpus : NULL, -1) < 0)
		return -1;
	for (size_t i = 0; i < sched_group->nmembers; i++) {
		struct pmci_counter *counter =
		    plan->members[sched_group->first_member + i];

		for (size_t p = 0;
		     !counter->uses_slot && p < counter->event->nparts; p++) {
			const struct pmci_event_part *part =
			    &counter->event->parts[p];

			if ((key == NULL || is_software(counter) ||
				same_pmu(counter, part, key)) &&
			    add_kernel_event(plan, counter, part) < 0)
				return -1;
		}
	}
	plan->kernel_groups[plan->nkernel_groups - 1].nkernel_events =
	    plan->nkernel_events - first;
	return 0;
}

static bool
has_kernel_event(const struct pmci_plan *plan, size_t first,
    const struct pmci_event_part *part)
{
	for (size_t i = first; i < plan->nkernel_events; i++)
		if (plan->kernel_events[i].part == part)
			return true;
	return false;
}

static int
add_unsupported_cpus(
    struct pmci_plan *plan, const struct pmci_sched_group *sched_group)
{
	cpu_set_t unsupported;

	find_unsupported_cpus(plan->members + sched_group->first_member,
	    sched_group->nmembers, &unsupported);
	for (size_t cpu = 0; sched_group->by_core_type && cpu < CPU_SETSIZE;
	     cpu++) {
		if (!CPU_ISSET(cpu, &unsupported))
			continue;
		if (add_kernel_group(plan, NULL, (int)cpu) < 0 ||
		    add_kernel_event(plan, NULL, NULL) < 0)
			return -1;
		plan->kernel_groups[plan->nkernel_groups - 1].nkernel_events =
		    1;
	}
	return 0;
}

static int
add_kernel_groups(struct pmci_plan *plan, struct pmci_sched_group *sched_group)
{
	const size_t first = plan->nkernel_events;

	for (size_t i = 0; i < sched_group->nmembers; i++) {
		const struct pmci_counter *counter =
		    plan->members[sched_group->first_member + i];
		const struct pmci_event *event = counter->event;

		for (size_t p = 0; !is_software(counter) && p < event->nparts;
		     p++)
			if (!has_kernel_event(plan, first, &event->parts[p]) &&
			    group_parts(plan, sched_group, &event->parts[p]) <
				0)
				return -1;
		if (event->pool == PMCI_POOL_CORE && event->parts[0].some_cpus)
			sched_group->by_core_type = true;
		if (event->pool == PMCI_POOL_CORE ||
		    event->pool == PMCI_POOL_UNCORE) {
			sched_group->hardware = true;
			sched_group->pinned = !sched_group->mux;
			plan->multiplexes |= sched_group->mux;
			plan->pins |= sched_group->pinned;
		}
		plan->switches[sched_group->descendants] |=
		    pmci_counter_counts_records(counter);
	}
	if (sched_group->nkernel_groups == 0 &&
	    sched_group->cost.slots < sched_group->nmembers)
		return group_parts(plan, sched_group, NULL);
	return add_unsupported_cpus(plan, sched_group);
}

static int
add_sched_group(struct pmci_plan *plan, size_t member, size_t n)
{
	const struct pmci_counter *first = plan->members[member];
	struct pmci_sched_group *sched_group =
	    &plan->sched_groups[plan->nsched_groups++];

	*sched_group = (struct pmci_sched_group) { .first_member = member,
		.nmembers = n,
		.first_kernel_group = plan->nkernel_groups,
		.cost = cost_of(plan->members + member, n),
		.descendants = (first->flags & PMC_EVENT_DESCENDANTS) != 0,
		.mux = is_mux(first),
		.on = true };
	plan->has_groups[sched_group->descendants] = true;
	for (size_t i = 0; i < n; i++) {
		plan->members[member + i]->sched_group = sched_group;
		plan->members[member + i]->member = i;
	}
	if (sched_group->mux && n > 1 &&
	    (sched_group->products =
		    calloc(n * n, sizeof(*sched_group->products))) == NULL)
		return pmci_no_memory();
	return add_kernel_groups(plan, sched_group);
}

/* Divides members that have one group_key() into groups that fit. */
static int
add_compatible(const struct plan_builder *p, size_t member, size_t n)
{
	struct pmci_counter **compatible = p->plan->members + member;

	if (!may_split(compatible[0])) {
		if (compatible[0]->event->nparts > PMCI_GROUP_SIZE_MAX ||
		    cost_of(compatible, n).slots > p->room.slots)
			return too_big(compatible[0], n);
		return add_sched_group(p->plan, member, n);
	}
	for (size_t at = 0, size; at < n; at += size) {
		for (size = 1; at + size < n &&
		     !compatible[at + size]->starts_kernel_group;
		     size++)
			continue;
		/* Unequal pieces would slow the target unequally. */
		if (cost_of(compatible, n).slots > p->room.slots)
			size = 1;
		while (size > 1 && !fits(compatible + at, size, &p->room))
			size--;
		if (compatible[at]->event->nparts > PMCI_GROUP_SIZE_MAX)
			return too_big(compatible[at], size);
		if (add_sched_group(p->plan, member + at, size) < 0)
			return -1;
	}
	return 0;
}

enum { KEY_MAIN = -1, KEY_SOFTWARE = -2, KEY_RECORDS = -3 };

/* Members with the same key can be in one kernel group. */
static int64_t
group_key(const struct pmci_counter *counter, bool some_cores, bool always_on)
{
	if (is_package_wide(counter))
		return counter->event->parts[0].attr.type;
	/* Records come even while the group waits, so need their own times. */
	if (pmci_counter_counts_records(counter) && !always_on)
		return KEY_RECORDS;
	return some_cores && is_software(counter) ? KEY_SOFTWARE : KEY_MAIN;
}

/* The group is the plan's members from `member' on. */
static int
add_group(const struct plan_builder *p, size_t member)
{
	struct pmci_plan *plan = p->plan;
	struct pmci_counter **group = plan->members + member;
	const size_t n = plan->nmembers - member,
		     first_group = plan->nsched_groups;
	bool always_on = p->limits->events == 0, some_cores, loose = false;
	size_t pieces = 0;
	cpu_set_t unsupported;

	find_unsupported_cpus(group, n, &unsupported);
	some_cores = CPU_COUNT(&unsupported) > 0;
	for (size_t i = 0; i < n; i++) {
		always_on &= is_software(group[i]) && !group[i]->uses_slot;
		loose |= group[i]->uses_slot && n > 1;
	}
	for (size_t at = 0, size; at < n; at += size) {
		const int64_t key = group_key(group[at], some_cores, always_on);

		size = 1;
		for (size_t i = at + 1; i < n; i++) {
			struct pmci_counter *counter = group[i];

			if (group_key(counter, some_cores, always_on) != key)
				continue;
			memmove(group + at + size + 1, group + at + size,
			    (i - at - size) * sizeof(struct pmci_counter *));
			group[at + size++] = counter;
		}
		if (add_compatible(p, member + at, size) < 0)
			return -1;
	}
	for (size_t i = first_group; i < plan->nsched_groups; i++)
		pieces += plan->sched_groups[i].cost.events > 0;
	if (pieces > 1 && !may_split(group[0])) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the group led by %s has events of different PMUs",
		    group[0]->info.name);
		return pmci_remedy("give each PMU a group of its own");
	}
	for (size_t i = 0; i < n; i++)
		group[i]->split = pieces > 1 || loose;
	return 0;
}

/* A slot can be given another address, length and access, and nothing else. */
static bool
can_share_slot(const struct pmci_counter *a, const struct pmci_counter *b)
{
	struct perf_event_attr x = a->event->parts[0].attr;
	const struct perf_event_attr *y = &b->event->parts[0].attr;

	x.bp_addr = y->bp_addr;
	x.bp_len = y->bp_len;
	x.bp_type = y->bp_type;
	return memcmp(&x, y, sizeof(x)) == 0 &&
	    ((a->flags ^ b->flags) & PMC_EVENT_DESCENDANTS) == 0;
}

static int
add_slots(struct pmci_plan *plan, uint32_t slots)
{
	for (size_t i = 0; i < plan->nmembers; i++) {
		const struct pmci_counter *counter = plan->members[i];

		if (!counter->uses_slot)
			continue;
		if (plan->slot_model == NULL)
			plan->slot_model = counter;
		if (can_share_slot(plan->slot_model, counter))
			continue;
		(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
		    "%s and %s cannot take turns on a debug register",
		    plan->slot_model->info.name, counter->info.name);
		return pmci_remedy("give all watchpoints the same modes, and "
				   "descendants to all or none");
	}
	for (; plan->slot_model != NULL && plan->nslots < slots; plan->nslots++)
		if (add_kernel_event(plan, NULL, NULL) < 0)
			return -1;
	return 0;
}

static uint32_t
less(uint32_t have, uint32_t taken)
{
	return have > taken ? have - taken : 0;
}

/* Decides which scheduling groups the library must rotate. */
static void
choose_rotating(const struct plan_builder *p, uint32_t pinned_events)
{
	struct pmci_plan *plan = p->plan;
	const struct pmci_cost all = cost_of(plan->members, plan->nmembers);
	const bool few_events =
	    p->limits->events > 0 && all.events > p->limits->events;
	bool few_counters = false;

	plan->room = (struct pmci_cost) { UINT32_MAX, UINT32_MAX,
		(uint32_t)plan->nslots };
	if (few_events)
		plan->room.events = less(p->limits->events, pinned_events);
	if (p->limits->library_rotates && all.hw_counters > 1 &&
	    pmci_core_pmu()->general > 0 &&
	    all.hw_counters > pmci_core_pmu()->general) {
		few_counters = true;
		plan->room.hw_counters =
		    less(pmci_core_pmu()->general, plan->pinned_hw_counters);
	}
	for (size_t i = 0; i < plan->nsched_groups; i++) {
		struct pmci_sched_group *sched_group = &plan->sched_groups[i];

		sched_group->rotates = sched_group->mux &&
		    ((few_events && sched_group->cost.events > 0) ||
			(few_counters && sched_group->cost.hw_counters > 0) ||
			sched_group->cost.slots > 0);
		sched_group->on = !sched_group->rotates;
		plan->rotates |= sched_group->rotates;
	}
}

/* Lists the usable counters that are pinned; returns how many. */
static size_t
list_pinned(struct pmci_counter *counters, size_t n, struct pmci_counter **list)
{
	size_t count = 0;

	for (size_t i = 0; i < n; i++)
		if (counters[i].refusal == NULL && !is_mux(&counters[i]))
			list[count++] = &counters[i];
	return count;
}

static int
lay_out(struct plan_builder *p, struct pmci_counter *counters, size_t n)
{
	struct pmci_plan *plan = p->plan;
	const struct pmci_cost pinned =
	    cost_of(plan->members, list_pinned(counters, n, plan->members));
	size_t group = 0;

	plan->pinned_hw_counters = pinned.hw_counters;
	if (p->limits->events > 0)
		p->room.events = less(p->limits->events, pinned.events);
	for (size_t i = 0; i < n; i++) {
		struct pmci_counter *counter = &counters[i];

		counter->sched_group = NULL;
		counter->uses_slot = p->limits->slots != UINT32_MAX &&
		    is_mux(counter) &&
		    pmci_counter_is(counter, PMCI_POOL_BREAKPOINT);
		if (counter->refusal == NULL)
			plan->members[plan->nmembers++] = counter;
		if (i + 1 < n &&
		    (counters[i + 1].flags & PMC_EVENT_MEMBER) != 0)
			continue;
		if (plan->nmembers > group && add_group(p, group) < 0)
			return -1;
		group = plan->nmembers;
	}
	if (add_slots(plan, p->limits->slots) < 0)
		return -1;
	choose_rotating(p, pinned.events);
	return 0;
}

int
pmci_plan_make(struct pmci_plan *plan, struct pmci_counter *counters,
    size_t ncounters, const struct pmci_plan_limits *limits)
{
	struct plan_builder planner = { plan, limits,
		{ UINT32_MAX, UINT32_MAX, limits->slots } };
	plan->members = calloc(ncounters, sizeof(struct pmci_counter *));
	plan->sched_groups = calloc(ncounters, sizeof(*plan->sched_groups));
	return plan->members == NULL || plan->sched_groups == NULL ?
	    pmci_no_memory() :
	    lay_out(&planner, counters, ncounters);
}

void
pmci_plan_free(struct pmci_plan *plan)
{
	for (size_t i = 0; i < plan->nsched_groups; i++)
		free(plan->sched_groups[i].products);
	free(plan->members);
	free(plan->kernel_events);
	free(plan->kernel_groups);
	free(plan->sched_groups);
	*plan = (struct pmci_plan) { 0 };
}

static int
admit(struct pmci_counter *counters, size_t n, uint32_t limit,
    struct pmci_counter **list)
{
	const struct pmci_counter *added = &counters[n - 1];
	const struct pmci_cost room = { limit > 0 ? limit : UINT32_MAX,
		UINT32_MAX, UINT32_MAX };
	size_t leader = n - 1, count = 0;

	while ((counters[leader].flags & PMC_EVENT_MEMBER) != 0)
		leader--;
	for (size_t i = leader; i < n; i++)
		if (counters[i].refusal == NULL)
			list[count++] = &counters[i];
	if (!fits(list, count, &room))
		return too_big(list[0], count);
	if (is_mux(added))
		return 0;
	count = list_pinned(counters, n, list);
	if (cost_of(list, count).events <= room.events &&
	    (added->event->pool != PMCI_POOL_CORE ||
		pmci_capacity_allows(list, count)))
		return 0;
	(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
	    "no counter is left for %s", added->info.name);
	return pmci_remedy("count fewer events, or let them be multiplexed");
}

int
pmci_plan_admit(struct pmci_counter *counters, size_t ncounters, uint32_t limit)
{
	const struct pmci_counter *added = &counters[ncounters - 1];
	struct pmci_counter **list;
	int rc;

	if (added->refusal != NULL || may_split(added))
		return 0;
	if ((list = calloc(ncounters, sizeof(struct pmci_counter *))) == NULL)
		return pmci_no_memory();
	rc = admit(counters, ncounters, limit, list);
	free(list);
	return rc;
}

bool
pmci_failed_for_shortage(void)
{
	const enum pmc_cause cause = pmc_last_error()->cause;

	return cause == PMC_CAUSE_MEMORY || cause == PMC_CAUSE_DESCRIPTORS;
}

int
pmci_counter_refuse(struct pmci_counter *counter)
{
	const struct pmc_error *error = pmc_last_error();

	if (asprintf(&counter->refusal, "%s%s%s", error->message,
		error->remedy[0] != '\0' ? "; " : "", error->remedy) >= 0)
		return 0;
	counter->refusal = NULL;
	return pmci_no_memory();
}
