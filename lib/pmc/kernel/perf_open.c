#include "pmc/kernel/perf_open.h"

#include <errno.h>

#include "pmc/kernel/open_errors.h"

int
pmci_perf_open(const char *name, struct perf_event_attr *attr, int pid, int cpu,
    int group_fd, unsigned long flags)
{
	const int fd = pmci_perf_open_quietly(attr, pid, cpu, group_fd, flags);
	const struct pmci_refusal refusal = { .code = errno,
		.name = name,
		.attr = attr,
		.pid = pid,
		.cpu = cpu,
		.member = group_fd >= 0,
		.cgroup = (flags & PERF_FLAG_PID_CGROUP) != 0 };

	return fd >= 0 ? fd : pmci_refusal_explain(&refusal);
}
