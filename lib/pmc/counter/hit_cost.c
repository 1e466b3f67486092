#include "pmc/counter/hit_cost.h"

#include <linux/hw_breakpoint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/macros.h"
#include "pmc/kernel/perf_syscall.h"

/* The quickest batch counts: the others may have been interrupted. */
enum { BATCHES = 4, BATCH = 4 };
/*
 * With no debug register to measure on, a debug exception is taken to cost this
 * many system calls, as it can where it exits to a hypervisor.
 */
enum { SYSTEM_CALLS_MAX = 100 };

/* Times a write to `watched', or a system call that does nothing if that is
 * NULL. */
static double
time_one(volatile uint64_t *watched)
{
	uint64_t least = UINT64_MAX;

	for (int batch = 0; batch < BATCHES; batch++) {
		const uint64_t began = monotonic_ns();

		for (int i = 0; i < BATCH; i++)
			if (watched != NULL)
				*watched = 0;
			else
				(void)syscall(SYS_getpid);
		least = min_u64(least, monotonic_ns() - began);
	}
	return (double)least / BATCH;
}

static double
system_call_ns(struct pmci_hit_costs *costs)
{
	if (costs->system_call <= 0)
		costs->system_call = time_one(NULL);
	return costs->system_call;
}

static double
debug_exception_ns(struct pmci_hit_costs *costs)
{
	volatile uint64_t watched = 0;
	struct perf_event_attr attr = { .type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_W,
		.bp_addr = (uintptr_t)&watched,
		.bp_len = sizeof(watched),
		.exclude_kernel = 1,
		.exclude_hv = 1 };
	int fd;

	if (costs->debug_exception > 0)
		return costs->debug_exception;
	if ((fd = pmci_perf_open_quietly(&attr, 0, -1, -1, 0)) < 0)
		return SYSTEM_CALLS_MAX * system_call_ns(costs);
	costs->debug_exception = time_one(&watched);
	(void)close(fd);
	return costs->debug_exception;
}

/*
 * A probe traps, and may trap again after a single step. A tracepoint cannot be
 * fired at will, but does less than a system call: about half.
 */
double
pmci_hit_cost(struct pmci_hit_costs *costs, const struct pmci_event *event)
{
	if (event->pool == PMCI_POOL_BREAKPOINT)
		return debug_exception_ns(costs);
	if (event->uprobe != NULL)
		return 2 * debug_exception_ns(costs);
	if (event->nparts > 0 &&
	    event->parts[0].attr.type == PERF_TYPE_TRACEPOINT)
		return system_call_ns(costs) / 2;
	return 0;
}
