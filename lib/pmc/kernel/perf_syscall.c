#include "pmc/kernel/perf_syscall.h"

#include <errno.h>
#include <limits.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "pmc/kernel/sysfs.h"

int
pmci_perf_open_quietly(struct perf_event_attr *attr, int pid, int cpu,
    int group_fd, unsigned long flags)
{
	attr->size = sizeof(*attr);
	/* Newer kernels refuse a user callchain that may have kernel frames. */
	if ((attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0)
		attr->exclude_callchain_kernel = attr->exclude_kernel;
	return (int)TEMP_FAILURE_RETRY(syscall(SYS_perf_event_open, attr, pid,
	    cpu, group_fd, flags | PERF_FLAG_FD_CLOEXEC));
}

int
pmci_perf_try(const struct perf_event_attr *attr, int pid, int cpu)
{
	struct perf_event_attr trial = *attr;
	int fd;

	trial.disabled = 1;
	fd = pmci_perf_open_quietly(&trial, pid, cpu, -1, 0);
	if (fd < 0)
		return errno;
	(void)close(fd);
	return 0;
}

int
pmci_perf_access(bool kernel)
{
	/* The kernel checks privilege first, and then rejects this period. */
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = UINT64_C(1) << 63,
		.exclude_kernel = !kernel };
	const int code = pmci_perf_try(&attr, 0, -1);

	return code == EACCES || code == EPERM || code == ENOSYS ? code : 0;
}

int
pmci_perf_paranoid(void)
{
	long long level;

	if (pmci_sysfs_number(&level, "/proc/sys/kernel/perf_event_paranoid") <
	    0)
		return INT_MAX;
	return (int)level;
}

struct perf_event_attr
pmci_dummy_attr(void)
{
	return (struct perf_event_attr) { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC };
}
