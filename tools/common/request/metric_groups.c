#include "common/request/metric_groups.h"

#include <libpmc/counters.h>
#include <stdio.h>
#include <strings.h>

#include "analysis/util/failure.h"
#include "base/array.h"

/* There is room for a leader that no formula names. */
enum { SPECS_MAX = METRIC_INPUTS_MAX + 1 };

/* Specifiers, the leader first. */
struct spec_group {
	const char *specs[SPECS_MAX];
	size_t count;
	size_t too_many; /* the least size that it failed to grow to, or 0 */
};

struct group_planner {
	struct metric_host *host;
	const struct metric_wishes *wishes;
	const struct event_list *named; /* by the user */
	struct spec_group *groups;
	size_t count, capacity;
};

static bool
is_slots(const char *spec)
{
	return strcasecmp(spec, "cpu/slots/") == 0 ||
	    strcasecmp(spec, "cpu_core/slots/") == 0 ||
	    strcasecmp(spec, "slots") == 0 ||
	    strcasecmp(spec, "topdown.slots") == 0 ||
	    strcasecmp(spec, "cpu_core/topdown.slots/") == 0;
}

static bool
same_event(const char *a, const char *b)
{
	return strcasecmp(a, b) == 0 || (is_slots(a) && is_slots(b));
}

/* The slots event that must lead this one's group; or NULL. */
static const char *
leader_of(const struct group_planner *p, const char *spec)
{
	const struct topdown_core *const core = &p->host->topdown;

	if ((core->method != TOPDOWN_GOLDEN_COVE &&
		core->method != TOPDOWN_ICE_LAKE) ||
	    strcasestr(spec, "topdown-") == NULL ||
	    strncasecmp(spec, "cpu_atom/", strlen("cpu_atom/")) == 0)
		return NULL;
	return strcmp(core->pmu, "cpu") == 0 ? "cpu/slots/" : "cpu_core/slots/";
}

static bool
group_has(const struct spec_group *group, const char *spec)
{
	for (size_t i = 0; i < group->count; i++)
		if (same_event(group->specs[i], spec))
			return true;
	return false;
}

/* Slots come first and their events next, so that a split keeps them together.
 */
static int
rank(const struct group_planner *p, const char *spec)
{
	if (is_slots(spec))
		return 0;
	return leader_of(p, spec) != NULL ? 1 : 2;
}

static void
group_insert(
    const struct group_planner *p, struct spec_group *group, const char *spec)
{
	size_t at = group->count;

	if (spec == NULL || group_has(group, spec))
		return;
	for (; at > 0 && rank(p, group->specs[at - 1]) > rank(p, spec); at--)
		group->specs[at] = group->specs[at - 1];
	group->specs[at] = spec;
	group->count++;
}

static size_t
count_shared(const struct spec_group *a, const struct spec_group *b)
{
	size_t count = 0;

	for (size_t i = 0; i < b->count; i++)
		count += group_has(a, b->specs[i]);
	return count;
}

/* Whether libpmc can count them all at once. */
static bool
group_fits(const struct group_planner *p, const struct spec_group *group)
{
	const struct pmc_counters_opts limit = { .size = sizeof(limit),
		.limit = p->wishes->counter_limit };
	struct pmc_counters *const set = pmc_counters_create(&limit);
	bool fits = set != NULL;

	for (size_t i = 0; fits && i < group->count; i++) {
		const struct pmc_event_opts opts = { .size = sizeof(opts),
			.flags = (p->host->system ? PMC_EVENT_SYSTEM : 0) |
			    (i > 0 ? PMC_EVENT_MEMBER :
				     PMC_EVENT_MUX | PMC_EVENT_NO_SPLIT) };

		fits = pmc_counters_add(set, group->specs[i], &opts) >= 0;
	}
	pmc_counters_release(set);
	return fits;
}

/* The event of the group that starts at `leader'; or NO_EVENT. */
static size_t
find_in_group(const struct event_list *events, size_t leader, const char *spec)
{
	for (size_t i = leader; i < events->count &&
	     events->items[i].group == events->items[leader].group;
	     i++)
		if (events->items[i].filter == NULL &&
		    same_event(events->items[i].typed, spec))
			return i;
	return NO_EVENT;
}

static bool
is_named_by_user(const struct group_planner *p, const struct spec_group *wanted)
{
	for (size_t leader = 0; leader < p->named->count; leader++) {
		size_t found = 0;

		while (found < wanted->count &&
		    find_in_group(p->named, leader, wanted->specs[found]) !=
			NO_EVENT)
			found++;
		if (found == wanted->count)
			return true;
	}
	return false;
}

static bool
try_to_join(const struct group_planner *p, struct spec_group *group,
    const struct spec_group *wanted)
{
	struct spec_group joined = *group;

	if (group->count + wanted->count > SPECS_MAX)
		return false;
	for (size_t i = 0; i < wanted->count; i++)
		group_insert(p, &joined, wanted->specs[i]);
	/* A trial is slow, and one that is no smaller seldom ends better. */
	if (group->too_many != 0 && joined.count >= group->too_many)
		return false;
	if (!group_fits(p, &joined)) {
		group->too_many = joined.count;
		return false;
	}
	*group = joined;
	return true;
}

/* Joins a group that shares events with it, as that saves counters. */
static int
place(struct group_planner *p, const struct spec_group *wanted)
{
	if (wanted->count == 0 || is_named_by_user(p, wanted))
		return 0;
	for (size_t shared = wanted->count; shared > 0; shared--)
		for (size_t i = 0; i < p->count; i++)
			if (count_shared(&p->groups[i], wanted) == shared &&
			    (shared == wanted->count ||
				try_to_join(p, &p->groups[i], wanted)))
				return 0;
	if (!ARRAY_RESERVE(p->groups, p->capacity, p->count + 1))
		return failure_no_memory();
	p->groups[p->count++] = *wanted;
	return 0;
}

static struct spec_group
inputs_of(const struct group_planner *p, const struct metric *metric)
{
	struct spec_group group = { .count = 0 };

	for (size_t i = 0; metric->missing == NULL && i < metric->ninputs;
	     i++) {
		if (metric->inputs[i].kind != METRIC_EVENT)
			continue;
		group_insert(p, &group, leader_of(p, metric->inputs[i].spec));
		group_insert(p, &group, metric->inputs[i].spec);
	}
	return group;
}

/* Each event is then placed on its own, but for those that slots must lead. */
static int
place_singly(struct group_planner *p, const struct spec_group *all)
{
	struct spec_group part = { .count = 0 };
	size_t i = 0;

	for (; i < all->count && rank(p, all->specs[i]) < 2; i++)
		group_insert(p, &part, all->specs[i]);
	if (place(p, &part) < 0)
		return -1;
	for (part.count = 1; i < all->count; i++) {
		part.specs[0] = all->specs[i];
		if (place(p, &part) < 0)
			return -1;
	}
	return 0;
}

/*
 * The largest go first, so that smaller ones find their events there. Those
 * that cannot be one group go last, and take their events where they find them.
 */
static int
place_all(struct group_planner *p, const struct metric_plan *plan)
{
	bool *const singly = calloc(plan->count + 1, sizeof(*singly));
	size_t most = 0;
	int rc = 0;

	if (singly == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < plan->count; i++)
		most = max_u64(most, plan->items[i].value.metric.ninputs);
	for (size_t size = most; size > 0; size--) {
		for (size_t i = 0; rc == 0 && i < plan->count; i++) {
			const struct planned_metric *const m = &plan->items[i];
			struct spec_group wanted;

			if (m->value.metric.ninputs != size)
				continue;
			wanted = inputs_of(p, &m->value.metric);
			singly[i] =
			    m->row->ungrouped || !group_fits(p, &wanted);
			if (!singly[i])
				rc = place(p, &wanted);
		}
	}
	for (size_t i = 0; rc == 0 && i < plan->count; i++) {
		const struct spec_group wanted =
		    inputs_of(p, &plan->items[i].value.metric);

		if (singly[i])
			rc = place_singly(p, &wanted);
	}
	free(singly);
	return rc;
}

int
metric_groups_add(struct metric_plan *plan, const struct metric_wishes *wishes,
    struct event_list *events)
{
	struct group_planner p = {
		.host = &plan->host, .wishes = wishes, .named = events
	};
	int rc = place_all(&p, plan);

	for (size_t g = 0; g < p.count; g++) {
		const struct spec_group *const group = &p.groups[g];
		const enum group_role first =
		    group->count > 1 ? GROUP_LEADER : GROUP_ALONE;

		for (size_t i = 0; rc == 0 && i < group->count; i++)
			rc = event_list_add_one(events, group->specs[i],
			    i == 0 ? first : GROUP_MEMBER, wishes->model);
	}
	free(p.groups);
	return rc;
}

/* The leader of the group that has most of the inputs that are still unbound.
 */
static size_t
best_group(const struct bound_formula *f, const struct event_list *events)
{
	size_t best = NO_EVENT, most = 0;

	for (size_t leader = 0; leader < events->count; leader++) {
		size_t count = 0;

		if (events->items[leader].role == GROUP_MEMBER)
			continue;
		for (size_t i = 0; i < f->metric.ninputs; i++)
			count += f->events[i] == NO_EVENT &&
			    find_in_group(events, leader,
				f->metric.inputs[i].spec) != NO_EVENT;
		if (count > most) {
			most = count;
			best = leader;
		}
	}
	return best;
}

int
metric_groups_bind(
    struct bound_formula *formula, const struct event_list *events)
{
	const struct metric *const metric = &formula->metric;
	size_t leader;

	formula->events = calloc(metric->ninputs + 1, sizeof(size_t));
	if (formula->events == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < metric->ninputs; i++)
		formula->events[i] = NO_EVENT;
	while ((leader = best_group(formula, events)) != NO_EVENT)
		for (size_t i = 0; i < metric->ninputs; i++)
			if (formula->events[i] == NO_EVENT)
				formula->events[i] = find_in_group(
				    events, leader, metric->inputs[i].spec);
	return 0;
}
