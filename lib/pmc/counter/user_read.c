#include "pmc/counter/user_read.h"

#include <stdlib.h>
#include <unistd.h>

#include "pmc/kernel/cpu.h"

#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/*
 * The register of Intel's top-down metrics holds fractions, not counts. The
 * kernel also reloads their leader, slots, with what its page already includes.
 */
static bool
is_in_topdown_group(
    const struct pmc_counters *set, const struct pmci_counter *counter)
{
	for (const struct pmci_counter *e = set->counters;
	     e < set->counters + set->ncounters; e++)
		if (e->info.group == counter->info.group &&
		    pmci_counter_is(e, PMCI_POOL_CORE) &&
		    pmci_is_topdown_metric(&e->event->parts[0].attr))
			return true;
	return false;
}

/* A counter's kernel event, if its register can be read; else SIZE_MAX. */
static size_t
readable_index(
    const struct pmc_counters *set, const struct pmci_counter *counter)
{
	if (!pmci_counter_is(counter, PMCI_POOL_CORE) || counter->split ||
	    counter->event->parts[0].some_cpus ||
	    is_in_topdown_group(set, counter))
		return SIZE_MAX;
	for (size_t i = 0; i < set->plan.nkernel_events; i++)
		if (set->plan.kernel_events[i].counter == counter)
			return i;
	return SIZE_MAX;
}

/* The kernel keeps a group's times with its leader. */
static size_t
leader_of(const struct pmci_plan *plan, size_t index)
{
	size_t i = 0;

	while (i + 1 < plan->nkernel_groups &&
	    plan->kernel_groups[i + 1].leader <= index)
		i++;
	return plan->kernel_groups[i].leader;
}

void
pmci_user_read_attach(struct pmc_counters *set)
{
	const struct pmci_set_attachment *attachment = set->attachments;
	struct pmci_user_read *user_read = &set->user_read;
	size_t count = 0, index;

	pmci_user_read_end(set);
	if (set->attached || (set->opts.flags & PMC_COUNTERS_USER_READ) == 0 ||
	    attachment->target.kind != PMC_TARGET_THREAD ||
	    attachment->target.id != gettid() || attachment->ninstances != 1 ||
	    attachment->instances->inherits || attachment->target.on_exec ||
	    set->plan.rotates)
		return;
	user_read->events = calloc(set->ncounters, sizeof(*user_read->events));
	user_read->maps = calloc(set->ncounters, sizeof(*user_read->maps));
	while (user_read->events != NULL && user_read->maps != NULL &&
	    count < set->ncounters &&
	    (index = readable_index(set, &set->counters[count])) != SIZE_MAX &&
	    pmci_ring_map(&user_read->maps[count],
		attachment->instances->events[index].fd, 0) == 0) {
		user_read->events[count].page = user_read->maps[count].page;
		count++;
	}
	user_read->count = count;
	user_read->owner = count > 0 ? __builtin_thread_pointer() : NULL;
}

void
pmci_user_read_resume(struct pmc_counters *set)
{
	struct pmci_user_read *user_read = &set->user_read;

	if (user_read->owner == NULL || set->attachments->instances->evicted)
		return;
	for (size_t i = 0; i < user_read->count; i++) {
		const struct pmci_event_fds *events =
		    set->attachments->instances->events;
		const struct pmci_raw_count *total = &set->counters[i].total;
		const size_t index = readable_index(set, &set->counters[i]);
		const struct pmci_raw_count *times =
		    &events[leader_of(&set->plan, index)].last;
		struct pmci_raw_count *offset = &user_read->events[i].offset;

		STORE(offset->raw, events[index].last.raw - total->raw);
		STORE(offset->enabled, times->enabled - total->enabled);
		STORE(offset->running, times->running - total->running);
	}
	__atomic_store_n(
	    &user_read->reader, user_read->owner, __ATOMIC_RELEASE);
}

void
pmci_user_read_suspend(struct pmc_counters *set)
{
	STORE(set->user_read.reader, NULL);
}

void
pmci_user_read_end(struct pmc_counters *set)
{
	pmci_user_read_suspend(set);
	set->user_read.owner = NULL;
}

void
pmci_user_read_free(struct pmc_counters *set)
{
	for (size_t i = 0; i < set->user_read.count; i++)
		pmci_ring_unmap(&set->user_read.maps[i]);
	free(set->user_read.maps);
	free(set->user_read.events);
}
