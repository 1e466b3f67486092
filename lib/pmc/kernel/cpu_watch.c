#include "pmc/kernel/cpu_watch.h"

#include <errno.h>

#include "base/clock.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/group.h"
#include "pmc/kernel/perf_syscall.h"

/*
 * perf_event_open(2) accepts a CPU from the first step of bringing it up. Until
 * the CPU runs, though, the calls that install and enable an event there fail
 * silently. It is listed as online only once it runs.
 */
static bool
is_listed_online(int cpu)
{
	cpu_set_t online;

	if (pmci_cpu_online(&online) < 0)
		return false;
	errno = ENODEV;
	return CPU_ISSET((size_t)cpu, &online);
}

int
pmci_cpu_watch_open(struct pmci_cpu_watch *watch, int cpu)
{
	struct perf_event_attr attr = pmci_dummy_attr();

	attr.read_format =
	    PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	*watch =
	    (struct pmci_cpu_watch) { .fd = -1, .online_at = monotonic_ns() };
	if (is_listed_online(cpu))
		watch->fd = pmci_perf_open_quietly(&attr, -1, cpu, -1, 0);
	return watch->fd < 0 ? -1 : 0;
}

/* Returns by how much the enabled time has grown. */
static uint64_t
read_enabled(struct pmci_cpu_watch *watch)
{
	const uint64_t before = watch->enabled_ns;
	uint64_t words[3];

	if (pmci_group_read(watch->fd, words, 3) == sizeof(words))
		watch->enabled_ns = words[1];
	return watch->enabled_ns - before;
}

bool
pmci_cpu_watch_went_offline(struct pmci_cpu_watch *watch)
{
	const uint64_t now = monotonic_ns();
	const uint64_t grown = read_enabled(watch);
	/* The two clocks drift apart by much less than this. */
	const uint64_t slack = grown / 1024 + 100 * NS_PER_US;
	const bool stopped =
	    grown + slack < now - watch->online_at && read_enabled(watch) == 0;

	watch->online_at = stopped ? watch->online_at + grown : now;
	return stopped;
}

void
pmci_cpu_watch_close(struct pmci_cpu_watch *watch)
{
	if (watch->fd >= 0)
		(void)close(watch->fd);
	watch->fd = -1;
}
