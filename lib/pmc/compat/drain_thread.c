#include "pmc/compat/drain_thread.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/compat/owner_log.h"
#include "pmc/compat/owner_state.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/sample/types.h"

enum { SWEEP_MS = 100, READY_MAX = 32 };
/* The kernel takes a record's time a little before it publishes the record. */
#define PUBLISH_DELAY_NS (10 * NS_PER_MS)

struct drain_thread {
	pthread_t thread;
	int epoll, wake;
	size_t holders;
};

/* A drain thread ends once this no longer points to it. */
static struct drain_thread *current;
bool pmci_drain_is_idle;

void
pmci_drain_group(const struct pmci_pmc_group *group)
{
	/* A sampler that fails has stopped, and the log would be short. */
	if (group->running && group->sampler != NULL &&
	    pmci_sampler_flush(group->sampler) < 0)
		pmci_owner_log_fail(pmc_last_error()->code);
}

void
pmci_drain_sweep(uint64_t time)
{
	for (const struct pmci_pmc_group *group = pmci_pmc_groups;
	     group != NULL; group = group->next)
		pmci_drain_group(group);
	pmci_owner_log_advance(time);
	pmci_stats.pm_log_sweeps++;
}

/* A group that has gone since the wait is simply not found. */
static void
drain_ready(const struct epoll_event *ready, int n)
{
	for (const struct pmci_pmc_group *group = pmci_pmc_groups;
	     group != NULL; group = group->next)
		for (int i = 0; group->sampler != NULL && i < n; i++)
			if (ready[i].data.ptr == group->sampler)
				pmci_drain_group(group);
}

static void *
run(void *arg)
{
	const struct drain_thread *drain = arg;
	uint64_t due = 0;

	for (bool wanted = true; wanted;) {
		struct epoll_event ready[READY_MAX];
		const int n =
		    epoll_wait(drain->epoll, ready, READY_MAX, SWEEP_MS);
		uint64_t now;

		pmci_owner_lock();
		now = monotonic_ns();
		wanted = current == drain;
		if (wanted && now >= due) {
			pmci_drain_sweep(now - PUBLISH_DELAY_NS);
			due = now + SWEEP_MS * NS_PER_MS * 9 / 10;
		} else if (wanted) {
			drain_ready(ready, n);
		}
		pmci_owner_unlock();
	}
	return NULL;
}

static void
destroy(struct drain_thread *drain)
{
	if (drain->epoll >= 0)
		(void)close(drain->epoll);
	if (drain->wake >= 0)
		(void)close(drain->wake);
	free(drain);
}

static int
cannot_wait(void)
{
	const int code = errno;

	if (code != EMFILE && code != ENFILE)
		return pmci_fail(code, PMC_CAUSE_MEMORY,
		    "cannot wait for samples: %s", strerror(code));
	(void)pmci_fail(code, PMC_CAUSE_DESCRIPTORS,
	    "waiting for samples needs 2 more file descriptors");
	return pmci_remedy("raise the limit (ulimit -n)");
}

static int
listen_to(
    const struct drain_thread *drain, int fd, const struct pmc_sampler *sampler)
{
	struct epoll_event event = { .events = EPOLLIN,
		.data.ptr = (void *)sampler };

	return epoll_ctl(drain->epoll, EPOLL_CTL_ADD, fd, &event);
}

static int
begin(void)
{
	struct drain_thread *drain = malloc(sizeof(*drain));

	if (drain == NULL)
		return pmci_no_memory();
	*drain = (struct drain_thread) { .epoll = epoll_create1(EPOLL_CLOEXEC),
		.wake = -1 };
	if (drain->epoll < 0 || (drain->wake = eventfd(0, EFD_CLOEXEC)) < 0 ||
	    listen_to(drain, drain->wake, NULL) < 0) {
		(void)cannot_wait();
	} else if (pmci_thread_start(&drain->thread, run, drain) == 0) {
		current = drain;
		return 0;
	}
	destroy(drain);
	return -1;
}

static int
hold(void)
{
	if (current == NULL && begin() < 0)
		return -1;
	current->holders++;
	pmci_drain_is_idle = false;
	return 0;
}

static void
release(void)
{
	pmci_drain_is_idle = --current->holders == 0;
}

int
pmci_drain_watch(const struct pmc_sampler *sampler)
{
	if (hold() < 0)
		return -1;
	if (listen_to(current, pmc_sampler_fd(sampler), sampler) == 0)
		return 0;
	release();
	return cannot_wait();
}

void
pmci_drain_unwatch(const struct pmc_sampler *sampler)
{
	(void)epoll_ctl(
	    current->epoll, EPOLL_CTL_DEL, pmc_sampler_fd(sampler), NULL);
	release();
}

int
pmci_drain_open_log(int fd)
{
	/* The log first: if fd is closed, our epoll could take its number. */
	if (pmci_owner_log_open(fd) < 0)
		return -1;
	if (hold() < 0) {
		pmci_owner_log_cancel();
		return -1;
	}
	pmci_owner_log_begin();
	return 0;
}

int
pmci_drain_close_log(void)
{
	release();
	return pmci_owner_log_close();
}

void
pmci_drain_end_and_unlock(void)
{
	struct drain_thread *drain = current;

	current = NULL;
	pmci_drain_is_idle = false;
	(void)eventfd_write(drain->wake, 1);
	pmci_owner_unlock();
	pthread_join(drain->thread, NULL);
	destroy(drain);
}

void
pmci_drain_abandon(void)
{
	if (current != NULL)
		destroy(current);
	current = NULL;
	pmci_drain_is_idle = false;
}
