/*
 * Reading a set. pmc_counters_read() tries the user page first, inline: every
 * instruction on that path is counted in what the caller measures.
 */
#include <errno.h>

#include "base/error.h"
#include "pmc/counter/correlation.h"
#include "pmc/counter/counter.h"
#include "pmc/counter/lock.h"
#include "pmc/counter/read.h"
#include "pmc/kernel/user_page.h"

/* As relaxed as an atomic load, which on arm64 costs an instruction more. */
#define LOAD(place) (*(const volatile uint64_t *)&(place))

PMCI_INLINE bool
read_user_page(
    const struct pmci_user_read_event *event, struct pmci_raw_count *counts)
{
	struct pmci_userpage_values now;

	if (!pmci_userpage_read(event->page, &now))
		return false;
	*counts = (struct pmci_raw_count) { now.count - LOAD(event->offset.raw),
		now.enabled - LOAD(event->offset.enabled),
		now.running - LOAD(event->offset.running) };
	return true;
}

__attribute__((noinline)) static int
read_several(struct pmc_counters *set, struct pmc_reading *readings, size_t n)
{
	const bool bounds = (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0;
	struct pmci_raw_count counts;
	size_t done = 0;

	for (; n <= set->user_read.count && done < n &&
	     read_user_page(&set->user_read.events[done], &counts) &&
	     (!bounds || counts.running >= counts.enabled);
	     done++)
		pmci_estimate(&counts, &readings[done]);
	return done == n ?
	    0 :
	    pmci_read_totals(set, readings, n, sizeof(*readings));
}

int
pmc_counters_read(struct pmc_counters *set, struct pmc_reading *readings,
    size_t n, size_t reading_size)
{
	struct pmci_raw_count counts;

	if (set == NULL || readings == NULL ||
	    reading_size != sizeof(*readings) ||
	    __atomic_load_n(&set->user_read.reader, __ATOMIC_ACQUIRE) !=
		__builtin_thread_pointer())
		return pmci_read_totals(set, readings, n, reading_size);
	if (n != 1 || !read_user_page(set->user_read.events, &counts) ||
	    counts.running != counts.enabled)
		return read_several(set, readings, n);
	pmci_exact(&counts, readings);
	return 0;
}

int
pmc_counters_read_interval(struct pmc_counters *set,
    struct pmc_reading *readings, size_t n, size_t reading_size)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(
	    set, pmci_read_set(set, readings, n, reading_size, true));
}

static int
correlate(
    const struct pmc_counters *set, int a, int b, uint32_t flags, double *r)
{
	if (r == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
	if ((flags & ~PMC_CORRELATION_INTERVAL) != 0)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "unknown flags %#x", flags);
	if (a < 0 || b < 0 || (size_t)a >= set->ncounters ||
	    (size_t)b >= set->ncounters)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "events %d and %d are not both in a set of %zu", a, b,
		    set->ncounters);
	*r = pmci_correlation(&set->counters[a], &set->counters[b],
	    flags != 0 ? PMCI_EXTENT_INTERVAL : PMCI_EXTENT_TOTAL);
	return 0;
}

int
pmc_counters_correlation(
    struct pmc_counters *set, int a, int b, uint32_t flags, double *r)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(set, correlate(set, a, b, flags, r));
}

int
pmci_counters_register(struct pmc_counters *set, int index, uint32_t *number)
{
	const volatile struct perf_event_mmap_page *page;
	uint32_t at = 0;

	if (pmci_set_enter(set) < 0)
		return -1;
	if (set->user_read.reader == __builtin_thread_pointer() && index >= 0 &&
	    (size_t)index < set->user_read.count) {
		page = set->user_read.events[index].page;
		at = page->cap_user_rdpmc ? page->index : 0;
	}
	if (at == 0)
		return pmci_set_leave(set,
		    pmci_fail(ENOSYS, PMC_CAUSE_UNSUPPORTED,
			"this counter cannot be read from user space"));
	*number = at - 1;
	return pmci_set_leave(set, 0);
}
