#include "pmc/sample/lifetime.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/sample/attach.h"
#include "pmc/sample/count_records.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/rings.h"
#include "pmc/sample/run.h"

#define KNOWN_FLAGS                                                        \
	(PMC_SAMPLER_THREAD | PMC_SAMPLER_CONTEXT | PMC_SAMPLER_SWITCHES | \
	    PMC_SAMPLER_SNAPSHOT | PMC_SAMPLER_EXECS)
#define LARGEST_BUFFER (UINT64_C(1) << 32)
#define LARGEST_STACK 65528u
#define EXIT_TIMEOUT_NS NS_PER_SECOND

/* Once exit() has begun, no library thread starts to deliver records. */
static atomic_bool exiting;
static atomic_uint threads_delivering;
static _Thread_local bool is_delivering;

/* A callback may wait for a lock that the exiting thread holds. */
static void
wait_for_deliveries(void)
{
	const uint64_t deadline = monotonic_ns() + EXIT_TIMEOUT_NS;

	exiting = true;
	while (threads_delivering > is_delivering && monotonic_ns() < deadline)
		(void)usleep(200);
}

static void
reset_after_fork(void)
{
	threads_delivering = is_delivering;
}

static void
watch_for_exit(void)
{
	(void)atexit(wait_for_deliveries);
	(void)pthread_atfork(NULL, NULL, reset_after_fork);
}

static void
destroy(struct pmc_sampler *s)
{
	while (s->attachments != NULL)
		pmci_attachment_close(s, s->attachments);
	while (s->nrings > 0)
		pmci_rings_remove(s, s->rings[s->nrings - 1]);
	for (int i = 0; i < s->ncpus; i++)
		pmci_cpu_watch_close(&s->cpus[i].watch);
	if (s->timer_fd >= 0)
		(void)close(s->timer_fd);
	if (s->epoll_fd >= 0)
		(void)close(s->epoll_fd);
	while (s->nnotices > 0)
		free(s->notices[--s->nnotices]);
	pmci_counts_free(s);
	pmci_events_free(s);
	pmci_task_clear(&s->processes);
	table_free(&s->fd_by_id);
	pmci_fair_lock_destroy(&s->lock);
	free(s->notices);
	free(s->fds);
	free(s->rings);
	free(s->heap);
	free(s->cpus);
	free(s->joined);
	free(s->branches);
	free(s);
}

static void
deliver_unless_exiting(struct pmc_sampler *s)
{
	threads_delivering++;
	is_delivering = true;
	if (!exiting)
		pmci_run_deliver(s);
	is_delivering = false;
	threads_delivering--;
}

static void *
delivery_thread_main(void *sampler)
{
	struct pmc_sampler *const s = sampler;
	bool released = false, by_another = false;

	while (!released) {
		(void)pmci_run_wait(s, -1);
		pmci_fair_lock_acquire(&s->lock);
		if (!(by_another = s->released))
			deliver_unless_exiting(s);
		if (pmci_fair_lock_forked(&s->lock))
			return NULL;
		released = s->released;
		pmci_fair_lock_release(&s->lock);
	}
	if (!by_another) {
		pthread_detach(pthread_self());
		destroy(s);
	}
	return NULL;
}

void
pmci_sampler_unlock(struct pmc_sampler *s)
{
	const int saved = errno;
	bool last;

	if (pmci_fair_lock_forked(&s->lock))
		return;
	last = s->released && s->lock.depth == 1;
	if (last)
		pmci_run_wake(s);
	pmci_fair_lock_release(&s->lock);
	if (last && s->has_thread)
		pthread_join(s->thread, NULL);
	if (last)
		destroy(s);
	errno = saved;
}

static int
check_buffer(const char *what, uint64_t bytes)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);

	if (bytes == 0 ||
	    ((bytes & (bytes - 1)) == 0 && bytes >= page &&
		bytes <= LARGEST_BUFFER))
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
	    "bad size for %s: %" PRIu64 " bytes", what, bytes);
	return pmci_remedy(
	    "give a power of two from %" PRIu64 " bytes to 4 GiB", page);
}

static int
check_options(struct pmc_sampler_opts *opts)
{
	if ((opts->flags & ~KNOWN_FLAGS) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "unknown sampler flags %#x", opts->flags & ~KNOWN_FLAGS);
	if ((opts->flags & PMC_SAMPLER_EXECS) != 0 &&
	    (opts->flags & PMC_SAMPLER_CONTEXT) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "PMC_SAMPLER_CONTEXT delivers execs already: leave out PMC_SAMPLER_EXECS");
	if (opts->deliver == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "a sampler needs a callback");
	if (opts->stack_bytes % 8 != 0 || opts->stack_bytes > LARGEST_STACK) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "bad size for a stack copy: %" PRIu64 " bytes",
		    opts->stack_bytes);
		return pmci_remedy(
		    "give a multiple of 8, up to %u", LARGEST_STACK);
	}
	if (opts->stack_bytes == 0)
		opts->stack_bytes = LARGEST_STACK;
	return check_buffer("a ring", opts->ring_bytes) < 0 ?
	    -1 :
	    check_buffer("a trace buffer", opts->aux_bytes);
}

static int
open_descriptors(struct pmc_sampler *s)
{
	struct epoll_event timer = { .events = EPOLLIN, .data.u32 = 1 };

	if ((s->epoll_fd = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
	    (s->timer_fd = timerfd_create(
		 CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)) >= 0 &&
	    epoll_ctl(s->epoll_fd, EPOLL_CTL_ADD, s->timer_fd, &timer) == 0)
		return 0;
	if (errno != EMFILE && errno != ENFILE)
		return pmci_fail(errno, PMC_CAUSE_MEMORY,
		    "cannot make a sampler's descriptor: %s", strerror(errno));
	(void)pmci_fail(errno, PMC_CAUSE_DESCRIPTORS,
	    "cannot make a sampler: out of file descriptors");
	return pmci_remedy("raise the limit (ulimit -n)");
}

static int
allocate(struct pmc_sampler *s)
{
	const size_t words = PMCI_RECORD_MAX / sizeof(uint64_t);
	const int ncpus = (int)min_u64((uint64_t)pmci_cpu_count(), CPU_SETSIZE);

	s->joined = malloc(4 * words * sizeof(uint64_t));
	s->cpus = calloc((size_t)ncpus, sizeof(*s->cpus));
	if (s->joined == NULL || s->cpus == NULL)
		return pmci_no_memory();
	s->chain = s->joined + words;
	s->values = s->chain + words;
	s->reading = s->values + words;
	while (s->ncpus < ncpus)
		s->cpus[s->ncpus++].watch.fd = -1;
	if (pmci_sysfs_cpus(&s->present, "/sys/devices/system/cpu/present") ==
	    0)
		return 0;
	return pmci_cpu_online(&s->present);
}

static int
set_up(struct pmc_sampler *s, const struct pmc_sampler_opts *opts)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (pmci_struct_in(&s->opts, sizeof(s->opts), opts) < 0 ||
	    check_options(&s->opts) < 0 || open_descriptors(s) < 0 ||
	    allocate(s) < 0)
		return -1;
	pmci_events_init(s);
	if ((s->opts.flags & PMC_SAMPLER_THREAD) == 0)
		return 0;
	pthread_once(&once, watch_for_exit);
	s->has_thread = true;
	return pmci_thread_start(&s->thread, delivery_thread_main, s);
}

struct pmc_sampler *
pmc_sampler_create(const struct pmc_sampler_opts *opts)
{
	struct pmc_sampler *const s = calloc(1, sizeof(*s));

	if (s == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	s->epoll_fd = s->timer_fd = -1;
	s->processes = pmci_processes_new();
	pmci_fair_lock_init(&s->lock);
	if (set_up(s, opts) == 0)
		return s;
	destroy(s);
	errno = pmc_last_error()->code;
	return NULL;
}

void
pmc_sampler_release(struct pmc_sampler *s)
{
	const int saved = errno;

	if (s == NULL)
		return;
	/*
	 * A child shares the events, so must not stop them. If another thread
	 * was inside at the fork, the state is not even safe to free.
	 */
	if (pmci_fair_lock_forked(&s->lock)) {
		if (s->lock.depth == 0)
			destroy(s);
	} else {
		pmci_fair_lock_acquire(&s->lock);
		pmci_run_stop(s);
		s->released = true;
		pmci_sampler_unlock(s);
	}
	errno = saved;
}
