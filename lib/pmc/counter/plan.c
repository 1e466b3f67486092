#include "pmc/counter/plan.h"

#include <errno.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/counter/capacity.h"
#include "pmc/kernel/cpu.h"

struct planner {
	struct pmci_plan *plan;
	const struct pmci_plan_limits *limits;
	struct pmci_cost room; /* for one MUX team */
};

static bool
is_mux(const struct pmci_entry *entry)
{
	return (entry->flags & PMC_EVENT_MUX) != 0;
}

static bool
may_split(const struct pmci_entry *entry)
{
	return is_mux(entry) && (entry->flags & PMC_EVENT_NO_SPLIT) == 0;
}

/* It counts for a whole package, on a PMU that groups with no other. */
static bool
is_shared(const struct pmci_entry *entry)
{
	return entry->event->pool == PMCI_POOL_UNCORE ||
	    (entry->event->pool != PMCI_POOL_CORE &&
		entry->event->parts[0].some_cpus);
}

static bool
is_software(const struct pmci_entry *entry)
{
	return entry->event->pool != PMCI_POOL_CORE && !is_shared(entry);
}

/* The CPUs on whose type of core none of the entries can count. */
static void
find_away(struct pmci_entry *const *entries, size_t n, cpu_set_t *away)
{
	bool by_type = false;

	CPU_ZERO(away);
	for (size_t i = 0; i < n; i++) {
		const struct pmci_event *event = entries[i]->event;

		if (event->pool != PMCI_POOL_CORE || !event->parts[0].some_cpus)
			continue;
		if (!by_type && pmci_cpu_online(away) < 0)
			CPU_ZERO(away);
		by_type = true;
		for (size_t p = 0; p < event->nparts; p++) {
			CPU_OR(away, away, &event->parts[p].cpus);
			CPU_XOR(away, away, &event->parts[p].cpus);
		}
	}
}

static struct pmci_cost
cost_of(struct pmci_entry *const *entries, size_t n)
{
	struct pmci_cost cost = { .counters = pmci_fit_counters(entries, n) };

	for (size_t i = 0; i < n; i++) {
		cost.events += !pmci_entry_counts_records(entries[i]);
		cost.slots += entries[i]->slotted;
	}
	return cost;
}

static bool
fits(struct pmci_entry *const *entries, size_t n, const struct pmci_cost *room)
{
	const struct pmci_cost cost = cost_of(entries, n);
	size_t lanes = 0;

	for (size_t i = 0; i < n; i++)
		lanes +=
		    is_software(entries[i]) ? entries[i]->event->nparts : 1;
	return lanes <= PMCI_LANES_MAX && cost.events <= room->events &&
	    cost.slots <= room->slots && pmci_fit(entries, n);
}

static int
too_big(const struct pmci_entry *leader, size_t n)
{
	(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
	    "the %zu events of the group led by %s cannot all be counted at once",
	    n, leader->info.name);
	return pmci_remedy(
	    "make the group smaller, or let it be multiplexed and split");
}

static int
add_bundle(struct pmci_plan *plan, const cpu_set_t *cpus, int away)
{
	if (!ARRAY_RESERVE(
		plan->bundles, plan->bundles_capacity, plan->nbundles + 1))
		return pmci_no_memory();
	plan->bundles[plan->nbundles++] =
	    (struct pmci_bundle) { plan->nlanes, 0, cpus, away };
	plan->teams[plan->nteams - 1].nbundles++;
	return 0;
}

static int
add_lane(struct pmci_plan *plan, struct pmci_entry *entry,
    const struct pmci_event_part *part)
{
	if (!ARRAY_RESERVE(plan->lanes, plan->lanes_capacity, plan->nlanes + 1))
		return pmci_no_memory();
	plan->lanes[plan->nlanes++] = (struct pmci_lane) { entry, part };
	return 0;
}

static bool
same_pmu(const struct pmci_entry *entry, const struct pmci_event_part *a,
    const struct pmci_event_part *b)
{
	if (is_shared(entry))
		return a->attr.type == b->attr.type;
	return !a->some_cpus || !b->some_cpus || CPU_EQUAL(&a->cpus, &b->cpus);
}

/* The members' parts that are on the same PMU as `key', and all software. */
static int
bundle_parts(struct pmci_plan *plan, const struct pmci_team *team,
    const struct pmci_event_part *key)
{
	const size_t first = plan->nlanes;

	if (add_bundle(plan, key != NULL && key->some_cpus ? &key->cpus : NULL,
		-1) < 0)
		return -1;
	for (size_t i = 0; i < team->nmembers; i++) {
		struct pmci_entry *entry = plan->members[team->member + i];

		for (size_t p = 0; !entry->slotted && p < entry->event->nparts;
		     p++) {
			const struct pmci_event_part *part =
			    &entry->event->parts[p];

			if ((key == NULL || is_software(entry) ||
				same_pmu(entry, part, key)) &&
			    add_lane(plan, entry, part) < 0)
				return -1;
		}
	}
	plan->bundles[plan->nbundles - 1].nlanes = plan->nlanes - first;
	return 0;
}

static bool
has_lane(const struct pmci_plan *plan, size_t first,
    const struct pmci_event_part *part)
{
	for (size_t i = first; i < plan->nlanes; i++)
		if (plan->lanes[i].part == part)
			return true;
	return false;
}

static int
bundle_away(struct pmci_plan *plan, const struct pmci_team *team)
{
	cpu_set_t away;

	find_away(plan->members + team->member, team->nmembers, &away);
	for (size_t cpu = 0; team->by_type && cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &away))
			continue;
		if (add_bundle(plan, NULL, (int)cpu) < 0 ||
		    add_lane(plan, NULL, NULL) < 0)
			return -1;
		plan->bundles[plan->nbundles - 1].nlanes = 1;
	}
	return 0;
}

static int
bundle_team(struct pmci_plan *plan, struct pmci_team *team)
{
	const size_t first = plan->nlanes;

	for (size_t i = 0; i < team->nmembers; i++) {
		const struct pmci_entry *entry =
		    plan->members[team->member + i];
		const struct pmci_event *event = entry->event;

		for (size_t p = 0; !is_software(entry) && p < event->nparts;
		     p++)
			if (!has_lane(plan, first, &event->parts[p]) &&
			    bundle_parts(plan, team, &event->parts[p]) < 0)
				return -1;
		if (event->pool == PMCI_POOL_CORE && event->parts[0].some_cpus)
			team->by_type = true;
		if (event->pool == PMCI_POOL_CORE ||
		    event->pool == PMCI_POOL_UNCORE) {
			team->pinned = !team->mux;
			plan->multiplexes |= team->mux;
			plan->pins |= team->pinned;
		}
		plan->switches[team->descendants] |=
		    pmci_entry_counts_records(entry);
	}
	if (team->nbundles == 0 && team->cost.slots < team->nmembers)
		return bundle_parts(plan, team, NULL);
	return bundle_away(plan, team);
}

static int
add_team(struct pmci_plan *plan, size_t member, size_t n)
{
	const struct pmci_entry *first = plan->members[member];
	struct pmci_team *team = &plan->teams[plan->nteams++];

	*team = (struct pmci_team) { .member = member,
		.nmembers = n,
		.bundle = plan->nbundles,
		.cost = cost_of(plan->members + member, n),
		.descendants = (first->flags & PMC_EVENT_DESCENDANTS) != 0,
		.mux = is_mux(first),
		.on = true };
	plan->reaches[team->descendants] = true;
	return bundle_team(plan, team);
}

/* Makes teams of members that the kernel could group, were there room. */
static int
add_kin(const struct planner *p, size_t member, size_t n)
{
	struct pmci_entry **kin = p->plan->members + member;

	if (!may_split(kin[0])) {
		if (kin[0]->event->nparts > PMCI_LANES_MAX ||
		    cost_of(kin, n).slots > p->room.slots)
			return too_big(kin[0], n);
		return add_team(p->plan, member, n);
	}
	for (size_t at = 0, size; at < n; at += size) {
		for (size = 1; at + size < n && !kin[at + size]->apart; size++)
			continue;
		/* Unequal pieces would slow the target unequally. */
		if (cost_of(kin, n).slots > p->room.slots)
			size = 1;
		while (size > 1 && !fits(kin + at, size, &p->room))
			size--;
		if (kin[at]->event->nparts > PMCI_LANES_MAX)
			return too_big(kin[at], size);
		if (add_team(p->plan, member + at, size) < 0)
			return -1;
	}
	return 0;
}

enum { KIN_MAIN = -1, KIN_SOFTWARE = -2, KIN_RECORDS = -3 };

/* Members with the same number can be in one kernel group. */
static int64_t
kin_of(const struct pmci_entry *entry, bool some_cores, bool always_on)
{
	if (is_shared(entry))
		return entry->event->parts[0].attr.type;
	/* Records come whatever the turn, so need times of their own. */
	if (pmci_entry_counts_records(entry) && !always_on)
		return KIN_RECORDS;
	return some_cores && is_software(entry) ? KIN_SOFTWARE : KIN_MAIN;
}

/* The group is the plan's members from `member' on. */
static int
add_group(const struct planner *p, size_t member)
{
	struct pmci_plan *plan = p->plan;
	struct pmci_entry **group = plan->members + member;
	const size_t n = plan->nmembers - member, first_team = plan->nteams;
	bool always_on = p->limits->events == 0, some_cores, loose = false;
	size_t pieces = 0;
	cpu_set_t away;

	find_away(group, n, &away);
	some_cores = CPU_COUNT(&away) > 0;
	for (size_t i = 0; i < n; i++) {
		always_on &= is_software(group[i]) && !group[i]->slotted;
		loose |= group[i]->slotted && n > 1;
	}
	for (size_t at = 0, size; at < n; at += size) {
		const int64_t kin = kin_of(group[at], some_cores, always_on);

		size = 1;
		for (size_t i = at + 1; i < n; i++) {
			struct pmci_entry *entry = group[i];

			if (kin_of(entry, some_cores, always_on) != kin)
				continue;
			memmove(group + at + size + 1, group + at + size,
			    (i - at - size) * sizeof(struct pmci_entry *));
			group[at + size++] = entry;
		}
		if (add_kin(p, member + at, size) < 0)
			return -1;
	}
	for (size_t i = first_team; i < plan->nteams; i++)
		pieces += plan->teams[i].cost.events > 0;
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
can_share_slot(const struct pmci_entry *a, const struct pmci_entry *b)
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
		const struct pmci_entry *entry = plan->members[i];

		if (!entry->slotted)
			continue;
		if (plan->slot_model == NULL)
			plan->slot_model = entry;
		if (can_share_slot(plan->slot_model, entry))
			continue;
		(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
		    "%s and %s cannot take turns on a debug register",
		    plan->slot_model->info.name, entry->info.name);
		return pmci_remedy("give all watchpoints the same modes, and "
				   "descendants to all or none");
	}
	for (; plan->slot_model != NULL && plan->nslots < slots; plan->nslots++)
		if (add_lane(plan, NULL, NULL) < 0)
			return -1;
	return 0;
}

static uint32_t
less(uint32_t have, uint32_t taken)
{
	return have > taken ? have - taken : 0;
}

/* Decides which teams the library must rotate. */
static void
share_out(const struct planner *p, uint32_t pinned_events)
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
	if (p->limits->own_turns && all.counters > 1 &&
	    pmci_core_pmu()->general > 0 &&
	    all.counters > pmci_core_pmu()->general) {
		few_counters = true;
		plan->room.counters =
		    less(pmci_core_pmu()->general, plan->pinned_counters);
	}
	for (size_t i = 0; i < plan->nteams; i++) {
		struct pmci_team *team = &plan->teams[i];

		team->rotates = team->mux &&
		    ((few_events && team->cost.events > 0) ||
			(few_counters && team->cost.counters > 0) ||
			team->cost.slots > 0);
		team->on = !team->rotates;
		plan->rotates |= team->rotates;
	}
}

/* Lists the usable entries that are pinned; returns how many. */
static size_t
list_pinned(struct pmci_entry *entries, size_t n, struct pmci_entry **list)
{
	size_t count = 0;

	for (size_t i = 0; i < n; i++)
		if (entries[i].refusal == NULL && !is_mux(&entries[i]))
			list[count++] = &entries[i];
	return count;
}

static int
lay_out(struct planner *p, struct pmci_entry *entries, size_t n)
{
	struct pmci_plan *plan = p->plan;
	const struct pmci_cost pinned =
	    cost_of(plan->members, list_pinned(entries, n, plan->members));
	size_t group = 0;

	plan->pinned_counters = pinned.counters;
	if (p->limits->events > 0)
		p->room.events = less(p->limits->events, pinned.events);
	for (size_t i = 0; i < n; i++) {
		struct pmci_entry *entry = &entries[i];

		entry->slotted = p->limits->slots != UINT32_MAX &&
		    is_mux(entry) && pmci_entry_is(entry, PMCI_POOL_BREAKPOINT);
		if (entry->refusal == NULL)
			plan->members[plan->nmembers++] = entry;
		if (i + 1 < n && (entries[i + 1].flags & PMC_EVENT_MEMBER) != 0)
			continue;
		if (plan->nmembers > group && add_group(p, group) < 0)
			return -1;
		group = plan->nmembers;
	}
	if (add_slots(plan, p->limits->slots) < 0)
		return -1;
	share_out(p, pinned.events);
	return 0;
}

int
pmci_plan_make(struct pmci_plan *plan, struct pmci_entry *entries,
    size_t nentries, const struct pmci_plan_limits *limits)
{
	struct planner planner = { plan, limits,
		{ UINT32_MAX, UINT32_MAX, limits->slots } };
	plan->members = calloc(nentries, sizeof(struct pmci_entry *));
	plan->teams = calloc(nentries, sizeof(*plan->teams));
	return plan->members == NULL || plan->teams == NULL ?
	    pmci_no_memory() :
	    lay_out(&planner, entries, nentries);
}

void
pmci_plan_free(struct pmci_plan *plan)
{
	free(plan->members);
	free(plan->lanes);
	free(plan->bundles);
	free(plan->teams);
	*plan = (struct pmci_plan) { 0 };
}

static int
admit(struct pmci_entry *entries, size_t n, uint32_t limit,
    struct pmci_entry **list)
{
	const struct pmci_entry *added = &entries[n - 1];
	const struct pmci_cost room = { limit > 0 ? limit : UINT32_MAX,
		UINT32_MAX, UINT32_MAX };
	size_t leader = n - 1, count = 0;

	while ((entries[leader].flags & PMC_EVENT_MEMBER) != 0)
		leader--;
	for (size_t i = leader; i < n; i++)
		if (entries[i].refusal == NULL)
			list[count++] = &entries[i];
	if (!fits(list, count, &room))
		return too_big(list[0], count);
	if (is_mux(added))
		return 0;
	count = list_pinned(entries, n, list);
	if (cost_of(list, count).events <= room.events &&
	    (added->event->pool != PMCI_POOL_CORE || pmci_fit(list, count)))
		return 0;
	(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
	    "no counter is left for %s", added->info.name);
	return pmci_remedy("count fewer events, or let them be multiplexed");
}

int
pmci_plan_admit(struct pmci_entry *entries, size_t nentries, uint32_t limit)
{
	const struct pmci_entry *added = &entries[nentries - 1];
	struct pmci_entry **list;
	int rc;

	if (added->refusal != NULL || may_split(added))
		return 0;
	if ((list = calloc(nentries, sizeof(struct pmci_entry *))) == NULL)
		return pmci_no_memory();
	rc = admit(entries, nentries, limit, list);
	free(list);
	return rc;
}
