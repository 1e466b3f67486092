#include "pmc/kernel/cpu_rings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/kernel/perf_open.h"
#include "pmc/kernel/sysfs.h"

#define NAME "the records of threads"

/* The longest is a read of a full group; most are under a hundred bytes. */
enum { RECORD_MAX = 2560, FULL_MARGIN = 256 };

void
pmci_cpu_rings_cpus(cpu_set_t *cpus)
{
	const long configured = sysconf(_SC_NPROCESSORS_CONF);

	if (!pmci_sysfs_is_foreign() &&
	    pmci_sysfs_cpus(cpus, "/sys/devices/system/cpu/present") == 0)
		return;
	CPU_ZERO(cpus);
	for (long cpu = 0; cpu < configured; cpu++)
		CPU_SET((size_t)cpu, cpus);
}

size_t
pmci_cpu_rings_count(void)
{
	cpu_set_t cpus;

	pmci_cpu_rings_cpus(&cpus);
	return (size_t)CPU_COUNT(&cpus);
}

/* An event that does nothing but own a ring. */
static int
open_holder(int cpu, uint64_t bytes)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.watermark = 1,
		.wakeup_watermark = (uint32_t)(bytes / 8) };

	return pmci_perf_open(NAME, &attr, 0, cpu, -1, 0);
}

static int
redirect(int fd, int holder)
{
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, holder) == 0)
		return 0;
	return pmci_fail(errno, PMC_CAUSE_IO, "cannot collect %s: %s", NAME,
	    strerror(errno));
}

static int
map_rings(struct pmci_cpu_rings *rings, uint64_t bytes)
{
	for (size_t i = 0; i < rings->count; i++) {
		if (pmci_ring_map(
			&rings->cpus[i].ring, rings->cpus[i].fd, bytes) == 0)
			continue;
		while (i > 0)
			pmci_ring_unmap(&rings->cpus[--i].ring);
		return -1;
	}
	return 0;
}

static int
open_rings(struct pmci_cpu_rings *rings, const cpu_set_t *cpus, uint64_t bytes)
{
	const uint64_t page = (uint64_t)getpagesize();

	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		struct pmci_cpu_ring *one = &rings->cpus[rings->count];

		if (!CPU_ISSET((size_t)cpu, cpus))
			continue;
		one->cpu = cpu;
		if ((one->fd = open_holder(cpu, bytes)) < 0)
			return -1;
		rings->count++;
	}
	for (; map_rings(rings, bytes) < 0; bytes /= 2)
		if (bytes <= 2 * page ||
		    pmc_last_error()->cause != PMC_CAUSE_LOCKED_MEMORY)
			return -1;
	return 0;
}

int
pmci_cpu_rings_open(struct pmci_cpu_rings *rings, uint64_t bytes)
{
	cpu_set_t cpus;

	pmci_cpu_rings_cpus(&cpus);
	*rings = (struct pmci_cpu_rings) {
		.cpus = calloc((size_t)CPU_COUNT(&cpus), sizeof(*rings->cpus))
	};
	if (rings->cpus == NULL)
		return pmci_no_memory();
	if (open_rings(rings, &cpus, bytes) == 0)
		return 0;
	pmci_cpu_rings_close(rings);
	errno = pmc_last_error()->code;
	return -1;
}

void
pmci_cpu_rings_close(struct pmci_cpu_rings *rings)
{
	for (size_t i = 0; i < rings->count; i++) {
		pmci_ring_unmap(&rings->cpus[i].ring);
		(void)close(rings->cpus[i].fd);
	}
	free(rings->cpus);
	*rings = (struct pmci_cpu_rings) { 0 };
}

int
pmci_cpu_rings_attach(const struct pmci_cpu_rings *rings,
    struct perf_event_attr *attr, pid_t tid, int *fds)
{
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	for (size_t i = 0; i < rings->count; i++) {
		const struct pmci_cpu_ring *one = &rings->cpus[i];

		fds[i] = pmci_perf_open(NAME, attr, tid, one->cpu, -1, 0);
		if (fds[i] >= 0) {
			if (redirect(fds[i], one->fd) == 0)
				continue;
			(void)close(fds[i]);
		}
		while (i > 0)
			(void)close(fds[--i]);
		errno = pmc_last_error()->code;
		return -1;
	}
	return 0;
}

bool
pmci_cpu_rings_drain_one(struct pmci_ring *ring, pmci_ring_fn *each, void *arg)
{
	const uint64_t tail = ring->data.tail;
	uint64_t joined[RECORD_MAX / sizeof(uint64_t)];

	if (pmci_ring_drain(ring, joined, sizeof(joined), each, arg) < 0)
		return false;
	/* It could have filled up at any time until the space was released. */
	(void)pmci_ring_refresh(ring);
	return ring->data.head - tail + FULL_MARGIN <= ring->data.size;
}

bool
pmci_cpu_rings_drain(
    struct pmci_cpu_rings *rings, pmci_ring_fn *each, void *arg)
{
	bool whole = true;

	for (size_t i = 0; i < rings->count; i++)
		whole &=
		    pmci_cpu_rings_drain_one(&rings->cpus[i].ring, each, arg);
	return whole;
}
