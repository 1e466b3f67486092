#include "pmc/counter/wakeup.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/macros.h"
#include "pmc/kernel/open_errors.h"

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

int
pmci_wakeup_open(struct pmc_counters *set)
{
	struct pmci_mux_thread *m = &set->mux_thread;

	if (m->epoll >= 0)
		return 0;
	if ((m->epoll = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
	    (m->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0 &&
	    watch(m->epoll, m->wake) == 0)
		return 0;
	(void)cannot_wait();
	pmci_wakeup_close(set);
	return -1;
}

int
pmci_wakeup_watch(struct pmc_counters *set, int fd)
{
	if (pmci_wakeup_open(set) < 0)
		return -1;
	return watch(set->mux_thread.epoll, fd) < 0 ? cannot_wait() : 0;
}

int
pmci_wakeup_open_rings(
    struct pmc_counters *set, struct pmci_cpu_rings *rings, uint64_t bytes)
{
	int rc = pmci_cpu_rings_open(rings, bytes);

	for (size_t i = 0; rc == 0 && i < rings->count; i++)
		rc = pmci_wakeup_watch(set, rings->cpus[i].fd);
	if (rc < 0)
		pmci_cpu_rings_close(rings);
	return rc;
}

bool
pmci_wakeup_wait(int epoll, uint64_t due)
{
	const uint64_t now = monotonic_ns(), left = due > now ? due - now : 0;
	const struct timespec timeout = { (time_t)(left / NS_PER_SECOND),
		(long)(left % NS_PER_SECOND) };
	struct pollfd ready = { .fd = epoll, .events = POLLIN };
	struct epoll_event events[64];

	if (ppoll(&ready, 1, due == PMCI_NEVER ? NULL : &timeout, NULL) <= 0)
		return false;
	(void)epoll_wait(epoll, events, nitems(events), 0);
	return true;
}

void
pmci_wakeup_close(struct pmc_counters *set)
{
	struct pmci_mux_thread *m = &set->mux_thread;

	if (m->epoll >= 0)
		(void)close(m->epoll);
	if (m->wake >= 0)
		(void)close(m->wake);
	m->epoll = m->wake = -1;
}
