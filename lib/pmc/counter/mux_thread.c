#include "pmc/counter/mux_thread.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/counter/multiplex.h"
#include "pmc/counter/switch_count.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/kernel/open_errors.h"

/* Between looks at what the kernel multiplexes; the longest if it does not. */
#define PERIOD_MIN_NS (4 * NS_PER_MS)
#define PERIOD_MAX_NS (128 * NS_PER_MS)
#define NEVER UINT64_MAX

/* Looking takes at most one part in this many of a CPU. */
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
		    &set->plan.members[i]->strata.seen;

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
		return NEVER;
	if (set->plan.rotates) {
		if (monotonic_ns() >= set->rotation.due)
			pmci_rotation_step(set);
		return set->rotation.due;
	}
	if (!observes(set))
		return NEVER;
	if (monotonic_ns() >= set->mux_thread.due)
		observe(set);
	return set->mux_thread.due;
}

/* Returns whether it was woken early. */
static bool
sleep_until(int epoll, uint64_t due)
{
	const uint64_t now = monotonic_ns(), left = due > now ? due - now : 0;
	const struct timespec timeout = { (time_t)(left / NS_PER_SECOND),
		(long)(left % NS_PER_SECOND) };
	struct pollfd ready = { .fd = epoll, .events = POLLIN };
	struct epoll_event events[64];

	if (ppoll(&ready, 1, due == NEVER ? NULL : &timeout, NULL) <= 0)
		return false;
	(void)epoll_wait(epoll, events, nitems(events), 0);
	return true;
}

/* From Linux 6.12, a thread that asks for a short slice is woken sooner. */
static void
ask_for_prompt_wakeups(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr;

	(void)prctl(PR_SET_TIMERSLACK, 1UL);
	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) != 0 ||
	    attr.policy != SCHED_OTHER)
		return;
	attr.runtime = 100 * NS_PER_US;
	(void)syscall(SYS_sched_setattr, 0, &attr, 0);
}

static void *
mux_thread_main(void *arg)
{
	struct pmc_counters *set = arg;

	ask_for_prompt_wakeups();
	pthread_mutex_lock(&set->lock);
	while (!set->mux_thread.quit) {
		const uint64_t due = work(set);
		const int epoll = set->mux_thread.epoll;
		bool woken;

		pthread_mutex_unlock(&set->lock);
		woken = sleep_until(epoll, due);
		pthread_mutex_lock(&set->lock);
		if (woken)
			pmci_switch_counts_drain(set);
	}
	pthread_mutex_unlock(&set->lock);
	return NULL;
}

static int
cannot_wait(void)
{
	return pmci_refusal_shortage(errno) < 0 ?
	    -1 :
	    pmci_fail(errno, PMC_CAUSE_IO, "cannot wait for a counter: %s",
		strerror(errno));
}

/* Edge-triggered, as an event whose thread is gone stays ready for ever. */
static int
watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN | EPOLLET };

	return epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event);
}

static int
open_descriptors(struct pmc_counters *set)
{
	struct pmci_mux_thread *m = &set->mux_thread;

	if (m->epoll >= 0)
		return 0;
	if ((m->epoll = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
	    (m->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0 &&
	    watch(m->epoll, m->wake) == 0)
		return 0;
	(void)cannot_wait();
	pmci_mux_thread_close(set);
	return -1;
}

int
pmci_wakeup_watch(struct pmc_counters *set, int fd)
{
	if (open_descriptors(set) < 0)
		return -1;
	return watch(set->mux_thread.epoll, fd) < 0 ? cannot_wait() : 0;
}

int
pmci_wakeup_open_rings(
    struct pmc_counters *set, struct pmci_sideband *rings, uint64_t bytes)
{
	int rc = pmci_sideband_open(rings, bytes);

	for (size_t i = 0; rc == 0 && i < rings->count; i++)
		rc = pmci_wakeup_watch(set, rings->cpus[i].fd);
	if (rc < 0)
		pmci_sideband_close(rings);
	return rc;
}

int
pmci_mux_thread_prepare(struct pmc_counters *set)
{
	if ((set->plan.rotates || observes(set)) && open_descriptors(set) < 0)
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
pmci_mux_thread_close(struct pmc_counters *set)
{
	struct pmci_mux_thread *m = &set->mux_thread;

	if (m->epoll >= 0)
		(void)close(m->epoll);
	if (m->wake >= 0)
		(void)close(m->wake);
	m->epoll = m->wake = -1;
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
	pmci_mux_thread_close(set);
}
