#include "pmc/counter/user_read.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/counter/read.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/user_page.h"

/* As relaxed as an atomic load, which on arm64 costs an instruction more. */
#define LOAD(place) (*(const volatile uint64_t *)&(place))
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/*
 * The register of Intel's top-down metrics holds fractions, not counts. The
 * kernel also reloads their leader, slots, with what its page already includes.
 */
static bool
is_in_topdown_group(
    const struct pmc_counters *set, const struct pmci_entry *entry)
{
	for (const struct pmci_entry *e = set->entries;
	     e < set->entries + set->nentries; e++)
		if (e->info.group == entry->info.group &&
		    pmci_entry_is(e, PMCI_POOL_CORE) &&
		    pmci_is_topdown_metric(&e->event->parts[0].attr))
			return true;
	return false;
}

/* The only lane of an entry whose register can be read, or SIZE_MAX. */
static size_t
lane_of(const struct pmc_counters *set, const struct pmci_entry *entry)
{
	if (!pmci_entry_is(entry, PMCI_POOL_CORE) || entry->split ||
	    entry->event->parts[0].some_cpus || is_in_topdown_group(set, entry))
		return SIZE_MAX;
	for (size_t i = 0; i < set->plan.nlanes; i++)
		if (set->plan.lanes[i].entry == entry)
			return i;
	return SIZE_MAX;
}

/* The kernel keeps a group's times with its leader. */
static size_t
leader_of(const struct pmci_plan *plan, size_t lane)
{
	size_t i = 0;

	while (i + 1 < plan->nbundles && plan->bundles[i + 1].lane <= lane)
		i++;
	return plan->bundles[i].lane;
}

void
pmci_direct_attach(struct pmc_counters *set)
{
	const struct pmci_set_attachment *attachment = set->attachments;
	struct pmci_direct *direct = &set->direct;
	size_t count = 0, lane;

	pmci_direct_retire(set);
	if (set->attached || (set->opts.flags & PMC_COUNTERS_USER_READ) == 0 ||
	    attachment->target.kind != PMC_TARGET_THREAD ||
	    attachment->target.id != gettid() || attachment->nsites != 1 ||
	    attachment->sites->inherits || attachment->target.on_exec ||
	    set->plan.rotates)
		return;
	direct->events = calloc(set->nentries, sizeof(*direct->events));
	direct->maps = calloc(set->nentries, sizeof(*direct->maps));
	while (direct->events != NULL && direct->maps != NULL &&
	    count < set->nentries &&
	    (lane = lane_of(set, &set->entries[count])) != SIZE_MAX &&
	    pmci_ring_map(&direct->maps[count],
		attachment->sites->cells[lane].fd, 0) == 0) {
		direct->events[count].page = direct->maps[count].page;
		count++;
	}
	direct->count = count;
	direct->owner = count > 0 ? __builtin_thread_pointer() : NULL;
}

void
pmci_direct_resume(struct pmc_counters *set)
{
	struct pmci_direct *direct = &set->direct;

	if (direct->owner == NULL || set->attachments->sites->evicted)
		return;
	for (size_t i = 0; i < direct->count; i++) {
		const struct pmci_cell *cells = set->attachments->sites->cells;
		const struct pmci_tally *total = &set->entries[i].total;
		const size_t lane = lane_of(set, &set->entries[i]);
		const struct pmci_tally *times =
		    &cells[leader_of(&set->plan, lane)].last;
		struct pmci_tally *bias = &direct->events[i].bias;

		STORE(bias->raw, cells[lane].last.raw - total->raw);
		STORE(bias->enabled, times->enabled - total->enabled);
		STORE(bias->running, times->running - total->running);
	}
	__atomic_store_n(&direct->reader, direct->owner, __ATOMIC_RELEASE);
}

void
pmci_direct_suspend(struct pmc_counters *set)
{
	STORE(set->direct.reader, NULL);
}

void
pmci_direct_retire(struct pmc_counters *set)
{
	pmci_direct_suspend(set);
	set->direct.owner = NULL;
}

void
pmci_direct_free(struct pmc_counters *set)
{
	for (size_t i = 0; i < set->direct.count; i++)
		pmci_ring_unmap(&set->direct.maps[i]);
	free(set->direct.maps);
	free(set->direct.events);
}

PMCI_INLINE bool
read_tally(const struct pmci_direct_event *event, struct pmci_tally *tally)
{
	struct pmci_userpage_values now;

	if (!pmci_userpage_read(event->page, &now))
		return false;
	*tally = (struct pmci_tally) { now.count - LOAD(event->bias.raw),
		now.enabled - LOAD(event->bias.enabled),
		now.running - LOAD(event->bias.running) };
	return true;
}

__attribute__((noinline)) static int
read_several(struct pmc_counters *set, struct pmc_reading *readings, size_t n)
{
	const bool bounds = (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0;
	struct pmci_tally tally;
	size_t done = 0;

	for (; n <= set->direct.count && done < n &&
	     read_tally(&set->direct.events[done], &tally) &&
	     (!bounds || tally.running >= tally.enabled);
	     done++)
		pmci_estimate(&tally, &readings[done]);
	return done == n ?
	    0 :
	    pmci_read_totals(set, readings, n, sizeof(*readings));
}

int
pmc_counters_read(struct pmc_counters *set, struct pmc_reading *readings,
    size_t n, size_t reading_size)
{
	struct pmci_tally tally;

	if (set == NULL || readings == NULL ||
	    reading_size != sizeof(*readings) ||
	    __atomic_load_n(&set->direct.reader, __ATOMIC_ACQUIRE) !=
		__builtin_thread_pointer())
		return pmci_read_totals(set, readings, n, reading_size);
	if (n != 1 || !read_tally(set->direct.events, &tally) ||
	    tally.running != tally.enabled)
		return read_several(set, readings, n);
	pmci_exact(&tally, readings);
	return 0;
}

int
pmci_counters_register(struct pmc_counters *set, int index, uint32_t *number)
{
	const volatile struct perf_event_mmap_page *page;
	uint32_t at = 0;

	if (pmci_set_enter(set) < 0)
		return -1;
	if (set->direct.reader == __builtin_thread_pointer() && index >= 0 &&
	    (size_t)index < set->direct.count) {
		page = set->direct.events[index].page;
		at = page->cap_user_rdpmc ? page->index : 0;
	}
	if (at == 0)
		return pmci_set_leave(set,
		    pmci_fail(ENOSYS, PMC_CAUSE_UNSUPPORTED,
			"this counter cannot be read from user space"));
	*number = at - 1;
	return pmci_set_leave(set, 0);
}
