#include "common/count/completeness.h"

#include <libpmc/catalog.h>
#include <pmc.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "common/accounting/find_gaps.h"

struct event_gap {
	uint64_t size;     /* 0 if its counts missed nothing */
	uint64_t readings; /* of the accounting, at its last check */
	bool growing;
	struct gap_text reason;
	struct gap_text left_out; /* of children that it does not follow */
};

static size_t
places_per_event(const struct completeness *c)
{
	return max_u64(c->request->target.cgroups.count, 1);
}

static size_t
cgroup_index(const struct completeness *c, const struct count *count)
{
	for (size_t i = 0; i < c->request->target.cgroups.count; i++)
		if (c->request->target.cgroups.items[i] == count->cgroup)
			return i;
	return 0;
}

static struct event_gap *
gap_of(const struct completeness *c, const struct count *count)
{
	const size_t event =
	    (size_t)(count->request - c->request->events.items);

	return &c->events[event * places_per_event(c) + cgroup_index(c, count)];
}

static bool
follows_descendants(const struct count *count)
{
	return (count->request->flags & PMC_EVENT_DESCENDANTS) != 0;
}

static bool
is_hybrid(void)
{
	struct pmc_catalog_cpu cpu = { .size = sizeof(cpu) };

	return pmc_catalog_cpu(&cpu) == 0 && cpu.core_types > 1;
}

/* Time on a type of core that lacks one of a group's events is not enabled. */
static bool
may_skip_cores(const struct count_list *totals, const struct count *member)
{
	for (size_t i = 0; i < totals->count; i++) {
		const struct count *const count = &totals->items[i];

		if (count->request->group == member->request->group &&
		    count->info.pmc_class != PMC_CLASS_SOFT &&
		    (count->info.notice != NULL ||
			strchr(count->request->spec, '/') != NULL))
			return is_hybrid();
	}
	return false;
}

/*
 * Events with one target are enabled for the same time: while it runs.
 * UINT64_MAX if none of them can tell.
 */
static uint64_t
target_enabled_ns(const struct count_list *totals, const struct count *like)
{
	uint64_t longest = 0;
	bool known = false;

	for (size_t i = 0; i < totals->count; i++) {
		const struct count *const count = &totals->items[i];

		if (count->cpu >= 0 || count->cgroup != like->cgroup ||
		    follows_descendants(count) != follows_descendants(like) ||
		    !count_has_value(count) || may_skip_cores(totals, count))
			continue;
		longest = max_u64(longest, count->reading.enabled_ns);
		known = true;
	}
	return known ? longest : UINT64_MAX;
}

/* An uncore event stands for the CPUs that it is not counted through. */
static uint64_t
missed_on_cpus(const struct completeness *c, const struct count_list *totals,
    const struct event_request *event)
{
	cpu_set_t listed, checked;
	uint64_t enabled_ns = 0;

	CPU_ZERO(&listed);
	CPU_ZERO(&checked);
	for (size_t i = 0; i < totals->count; i++) {
		const struct count *const count = &totals->items[i];

		if (count->request != event)
			continue;
		CPU_SET((size_t)count->cpu, &listed);
		if (count_has_value(count)) {
			CPU_SET((size_t)count->cpu, &checked);
			enabled_ns += count->reading.enabled_ns;
		}
	}
	if (event->all_cpus && CPU_EQUAL(&listed, &event->cpus))
		for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (!CPU_ISSET(cpu, &listed))
				CPU_SET(cpu, &checked);
	return find_gap_in_cpus(c->accounting, &checked, enabled_ns);
}

static void
check_event(struct completeness *c, const struct count_list *totals,
    const struct count *count)
{
	const struct accounting *const a = c->accounting;
	struct event_gap *const gap = gap_of(c, count);
	enum pmc_gap cause = PMC_GAP_CPUS;
	uint64_t size;

	if (count->cpu >= 0) {
		size = missed_on_cpus(c, totals, count->request);
	} else if (count->cgroup != NULL) {
		size =
		    find_gap_in_cgroup(&a->cgroups[cgroup_index(c, count)].used,
			target_enabled_ns(totals, count));
	} else {
		cause = PMC_GAP_ESCAPED;
		size =
		    find_gap_in_processes(&a->used, follows_descendants(count),
			target_enabled_ns(totals, count));
		c->gaps[PMC_GAP_OUTLIVING] = a->outliving;
		if (!follows_descendants(count) &&
		    (c->gaps[PMC_GAP_CHILDREN] =
			    find_gap_in_children(&a->used)) != 0)
			gap->left_out = gap_describe(
			    PMC_GAP_CHILDREN, c->gaps[PMC_GAP_CHILDREN]);
	}
	/* The allowance grows with the run, but what was missed stays so. */
	gap->growing = gap_has_grown(gap->size, size);
	gap->size = max_u64(gap->size, size);
	c->gaps[cause] = max_u64(c->gaps[cause], gap->size);
	if (gap->size != 0) {
		gap->reason = gap_describe(cause, gap->size);
	} else if (a->outliving != 0 && !count->request->system &&
	    follows_descendants(count)) {
		gap->size = a->outliving;
		gap->reason = gap_describe(PMC_GAP_OUTLIVING, a->outliving);
	}
}

static void
mark(const struct completeness *c, struct count_list *list, bool if_growing)
{
	for (size_t i = 0; c->events != NULL && i < list->count; i++) {
		const struct event_gap *const gap = gap_of(c, &list->items[i]);
		struct pmc_reading *const r = &list->items[i].reading;

		if (!if_growing && gap->left_out.text[0] != '\0')
			list->items[i].left_out = gap->left_out.text;
		if (!count_has_value(&list->items[i]) ||
		    (r->flags & PMC_READING_INCOMPLETE) != 0 ||
		    (if_growing ? !gap->growing : gap->size == 0))
			continue;
		r->status = PMC_STATUS_SCALED;
		r->flags =
		    (r->flags & ~PMC_READING_BOUNDED) | PMC_READING_INCOMPLETE;
		r->reason = gap->reason.text;
	}
}

int
completeness_check(struct completeness *c, struct count_list *totals)
{
	if (c->events == NULL &&
	    (c->events = calloc(c->request->events.count * places_per_event(c),
		 sizeof(*c->events))) == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < totals->count; i++) {
		const struct count *const count = &totals->items[i];
		struct event_gap *const gap = gap_of(c, count);

		if (count_has_value(count) &&
		    gap->readings != c->accounting->readings) {
			gap->readings = c->accounting->readings;
			check_event(c, totals, count);
		}
	}
	mark(c, totals, false);
	return 0;
}

void
completeness_mark_threads(
    const struct completeness *c, struct count_list *threads)
{
	mark(c, threads, false);
}

void
completeness_mark_interval(
    const struct completeness *c, struct count_list *interval)
{
	mark(c, interval, true);
}

void
completeness_free(struct completeness *c)
{
	free(c->events);
	c->events = NULL;
}
