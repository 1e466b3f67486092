/* pmc_counters_threads(): readings from the thread table. */
#include <errno.h>
#include <stdio.h>

#include "base/array.h"
#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/lock.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/read.h"
#include "pmc/kernel/features.h"

/* All are made before the first callback, which may then use the set. */
struct thread_reading {
	pid_t pid, tid;
	int index;
	char name[32];
	struct pmc_reading reading;
};

struct thread_readings {
	struct thread_reading *items;
	size_t count, capacity;
};

static bool
has_reported(const struct pmci_thread_counts *thread)
{
	return thread->nreads > 0 && thread->nreads == thread->nreads_expected;
}

/* Adds one counter's part of a thread's counts, as the totals would. */
static struct pmci_raw_count
counts_of(const struct pmci_plan *plan,
    const struct pmci_sched_group *sched_group,
    const struct pmci_counter *counter,
    const struct pmci_raw_count *event_counts)
{
	struct pmci_raw_count counts = { 0 };
	uint64_t unsupported_ns = 0;

	for (size_t b = sched_group->first_kernel_group;
	     b < sched_group->first_kernel_group + sched_group->nkernel_groups;
	     b++) {
		const struct pmci_kernel_group *kernel_group =
		    &plan->kernel_groups[b];
		const struct pmci_raw_count *leader =
		    &event_counts[kernel_group->leader];

		if (kernel_group->unsupported_cpu >= 0) {
			unsupported_ns += leader->running;
			continue;
		}
		counts.enabled = b == sched_group->first_kernel_group ?
		    leader->enabled :
		    min_u64(counts.enabled, leader->enabled);
		counts.running += leader->running;
		for (size_t i = 0; i < kernel_group->nkernel_events; i++)
			if (plan->kernel_events[kernel_group->leader + i]
				.counter == counter)
				counts.raw += leader[i].raw;
	}
	counts.enabled =
	    max_u64(counts.enabled, event_counts[plan->nkernel_events].enabled);
	counts.enabled -= min_u64(counts.enabled, unsupported_ns);
	return counts;
}

static struct pmc_reading
no_reading(enum pmc_status status, const char *reason)
{
	return (struct pmc_reading) { .status = status, .reason = reason };
}

static struct pmc_reading
read_thread(const struct pmc_counters *set,
    const struct pmci_sched_group *sched_group,
    const struct pmci_counter *counter, const struct pmci_thread_counts *thread)
{
	const bool known = thread->tree_counts != NULL || has_reported(thread);
	struct pmci_raw_count counts = { 0 };
	struct pmc_reading reading;

	if (counter->uses_slot)
		return no_reading(PMC_STATUS_UNAVAILABLE,
		    "watchpoints that take turns are not counted by thread");
	if (known)
		counts = counts_of(
		    &set->plan, sched_group, counter, thread->event_counts);
	if (pmci_counter_counts_records(counter)) {
		if (counter->guessed > 0 ||
		    set->thread_tables[sched_group->descendants]->lost)
			return no_reading(PMC_STATUS_NOT_COUNTED,
			    "records of context switches were lost");
		counts.raw = thread->switches;
	} else if (!known) {
		return no_reading(PMC_STATUS_NOT_COUNTED,
		    pmci_kernel_reports_exits() ?
			"until it ends, it is counted with the thread that it "
			"descends from" :
			"this kernel counts it only with the thread that it "
			"descends from");
	}
	pmci_read_part(set, counter, &counts, &reading);
	if (thread->tree_counts != NULL &&
	    !pmci_counter_counts_records(counter) &&
	    (thread->unreported > 0 ||
		set->thread_tables[sched_group->descendants]->lost))
		reading.flags |= PMC_READING_INCLUDES_CHILDREN;
	return reading;
}

static int
add_rows(const struct pmc_counters *set, bool descendants,
    const struct pmci_thread_counts *thread, struct thread_readings *rows)
{
	const struct pmci_plan *plan = &set->plan;
	struct thread_reading row = { .pid = thread->pid, .tid = thread->tid };

	if (thread->tree_counts != NULL &&
	    set->thread_tables[descendants]->lost)
		(void)snprintf(
		    row.name, sizeof(row.name), "%s+?", thread->name);
	else if (thread->unreported > 0)
		(void)snprintf(row.name, sizeof(row.name), "%s+%u",
		    thread->name, thread->unreported);
	else
		memcpy(row.name, thread->name, sizeof(thread->name));
	if (!ARRAY_RESERVE(
		rows->items, rows->capacity, rows->count + plan->nmembers) ||
	    rows->items == NULL)
		return pmci_no_memory();
	for (size_t t = 0; t < plan->nsched_groups; t++) {
		const struct pmci_sched_group *sched_group =
		    &plan->sched_groups[t];

		for (size_t i = 0; sched_group->descendants == descendants &&
		     i < sched_group->nmembers;
		     i++) {
			const struct pmci_counter *counter =
			    plan->members[sched_group->first_member + i];

			row.index = (int)(counter - set->counters);
			row.reading =
			    read_thread(set, sched_group, counter, thread);
			rows->items[rows->count++] = row;
		}
	}
	return 0;
}

static void
subtract(uint64_t *from, uint64_t part)
{
	*from -= min_u64(*from, part);
}

/* Takes each inheritor's counts out of its root's. */
static void
subtract_inheritors(const struct pmci_thread_table *table, size_t nevent_counts)
{
	for (size_t p = 0; p < table->count; p++) {
		const struct pmci_thread_counts *inheritor = &table->threads[p];
		struct pmci_thread_counts *root;

		if (inheritor->tree_counts != NULL ||
		    inheritor->root == TABLE_NONE)
			continue;
		root = &table->threads[inheritor->root];
		root->unreported += !has_reported(inheritor);
		for (size_t i = 0; has_reported(inheritor) && i < nevent_counts;
		     i++) {
			subtract(&root->event_counts[i].raw,
			    inheritor->event_counts[i].raw);
			subtract(&root->event_counts[i].enabled,
			    inheritor->event_counts[i].enabled);
			subtract(&root->event_counts[i].running,
			    inheritor->event_counts[i].running);
		}
	}
}

static int
list_thread_table(const struct pmc_counters *set, bool descendants,
    struct thread_readings *rows)
{
	const struct pmci_thread_table *table = set->thread_tables[descendants];
	const size_t nevent_counts = set->plan.nkernel_events + 1;

	for (size_t p = 0; p < table->count; p++) {
		struct pmci_thread_counts *thread = &table->threads[p];

		thread->unreported = 0;
		if (thread->tree_counts != NULL)
			memcpy(thread->event_counts, thread->tree_counts,
			    nevent_counts * sizeof(*thread->event_counts));
	}
	subtract_inheritors(table, nevent_counts);
	for (size_t p = 0; p < table->count; p++) {
		const struct pmci_thread_counts *thread = &table->threads[p];

		if ((thread->root == TABLE_NONE ||
			!table->threads[thread->root].withdrawn) &&
		    add_rows(set, descendants, thread, rows) < 0)
			return -1;
	}
	return 0;
}

static int
list_rows(struct pmc_counters *set, struct thread_readings *rows)
{
	if (!pmci_is_per_thread(set) || set->forked) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the set keeps no counts by thread");
		return pmci_remedy(
		    "create it with PMC_COUNTERS_PER_THREAD, and "
		    "read it in the same process");
	}
	if (pmci_collect(set) < 0)
		return -1;
	PMCI_EACH_INSTANCE (instance, set)
		pmci_thread_tree_update(instance);
	for (size_t i = 0; i < nitems(set->thread_tables); i++)
		if (set->thread_tables[i] != NULL &&
		    list_thread_table(set, i > 0, rows) < 0)
			return -1;
	return 0;
}

int
pmc_counters_threads(struct pmc_counters *set, pmc_thread_fn *each, void *arg)
{
	struct thread_readings rows = { 0 };
	int rc;

	if (each == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the callback is NULL");
	if (pmci_set_enter(set) < 0)
		return -1;
	rc = pmci_set_leave(set, list_rows(set, &rows));
	for (size_t i = 0; rc == 0 && i < rows.count; i++) {
		const struct thread_reading *row = &rows.items[i];

		rc = each(arg, row->pid, row->tid, row->name, row->index,
		    &row->reading);
	}
	free(rows.items);
	return rc;
}
