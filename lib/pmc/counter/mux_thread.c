#include "pmc/counter/mux_thread.h"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/prompt_wakeups.h"
#include "pmc/counter/multiplex.h"
#include "pmc/counter/switch_count.h"
#include "pmc/counter/wakeup.h"
#include "pmc/kernel/library_thread.h"

/* Between reads: the shortest while the kernel is multiplexing. */
#define PERIOD_MIN_NS (4 * NS_PER_MS)
#define PERIOD_MAX_NS (128 * NS_PER_MS)

/* Reading takes at most one part in this many of a CPU. */
enum { OVERHEAD_RATIO = 50 };

static bool
observes(const struct pmc_counters *set)
{
	return set->plan.multiplexes &&
	    (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0;
}

static uint64_t
time_missed(const struct pmc_counters *set)
{
	uint64_t missed = 0;

	for (size_t i = 0; i < set->plan.nmembers; i++) {
		const struct pmci_raw_count *seen =
		    &set->plan.members[i]->strata[PMCI_EXTENT_TOTAL].seen;

		missed += seen->enabled - seen->running;
	}
	return missed;
}

static void
observe(struct pmc_counters *set)
{
	struct pmci_mux_thread *m = &set->mux_thread;
	const uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const uint64_t missed = time_missed(set);

	pmci_rotation_observe(set);
	m->period = time_missed(set) != missed ?
	    PERIOD_MIN_NS :
	    min_u64(m->period * 2, PERIOD_MAX_NS);
	m->due = monotonic_ns() +
	    max_u64(m->period,
		(clock_ns(CLOCK_THREAD_CPUTIME_ID) - began) * OVERHEAD_RATIO);
}

/* Does what is due, and returns when more will be. */
static uint64_t
work(struct pmc_counters *set)
{
	if (!set->running)
		return PMCI_NEVER;
	if (set->plan.rotates) {
		if (monotonic_ns() >= set->rotation.due)
			pmci_rotation_step(set);
		return set->rotation.due;
	}
	if (!observes(set))
		return PMCI_NEVER;
	if (monotonic_ns() >= set->mux_thread.due)
		observe(set);
	return set->mux_thread.due;
}

static void *
mux_thread_main(void *arg)
{
	struct pmc_counters *set = arg;

	pmci_ask_for_prompt_wakeups();
	pthread_mutex_lock(&set->lock);
	while (!set->mux_thread.quit) {
		const uint64_t due = work(set);
		const int epoll = set->mux_thread.epoll;
		bool woken;

		pthread_mutex_unlock(&set->lock);
		woken = pmci_wakeup_wait(epoll, due);
		pthread_mutex_lock(&set->lock);
		if (woken)
			pmci_switch_counts_drain(set);
	}
	pthread_mutex_unlock(&set->lock);
	return NULL;
}

int
pmci_mux_thread_prepare(struct pmc_counters *set)
{
	if ((set->plan.rotates || observes(set)) && pmci_wakeup_open(set) < 0)
		return -1;
	/* Rings fill whether or not the set runs. */
	return set->mux_thread.exists ? 0 : pmci_mux_thread_start(set);
}

int
pmci_mux_thread_start(struct pmc_counters *set)
{
	struct pmci_mux_thread *m = &set->mux_thread;
	const uint64_t now = monotonic_ns();

	if (m->epoll < 0 || set->forked)
		return 0;
	m->period = PERIOD_MIN_NS;
	m->due = now + m->period;
	if (!set->started)
		set->rotation.began = now;
	set->rotation.due = now + set->rotation.slice;
	if (m->exists)
		(void)eventfd_write(m->wake, 1);
	else if (pmci_thread_start(&m->thread, mux_thread_main, set) < 0)
		return -1;
	m->exists = true;
	return 0;
}

void
pmci_mux_thread_end(struct pmc_counters *set)
{
	struct pmci_mux_thread *m = &set->mux_thread;

	if (m->exists && !set->forked) {
		pthread_mutex_lock(&set->lock);
		m->quit = true;
		pthread_mutex_unlock(&set->lock);
		(void)eventfd_write(m->wake, 1);
		pthread_join(m->thread, NULL);
	}
	pmci_wakeup_close(set);
}
