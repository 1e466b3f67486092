/*
 * Prints the nanoseconds of pmc_group_read() on a group of four, with its times
 * and without, and of a bare read(2): medians of batches that take turns.
 */
#include <err.h>
#include <libpmc/error.h>
#include <linux/perf_event.h>
#include <pmc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

enum { EVENTS = 4, WAYS = 3, BATCHES = 501, READS = 500 };

static void
check(int rc)
{
	if (rc < 0)
		errx(1, "%s", pmc_last_error()->message);
}

static pmc_id_t
open_ours(void)
{
	pmc_id_t ids[EVENTS];
	uint32_t group;

	check(pmc_init());
	check(pmc_group_create(&group));
	for (int i = 0; i < EVENTS; i++) {
		check(pmc_allocate_group(
		    "page-faults", PMC_MODE_TC, 0, PMC_CPU_ANY, &ids[i], 0));
		check(pmc_group_add(group, ids[i], i == 0));
	}
	check(pmc_group_commit(group));
	check(pmc_start(ids[0]));
	return ids[0];
}

static int
open_bare(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
		.exclude_kernel = 1,
		.read_format = PERF_FORMAT_GROUP |
		    PERF_FORMAT_TOTAL_TIME_ENABLED |
		    PERF_FORMAT_TOTAL_TIME_RUNNING };
	const long leader = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);

	for (int i = 1; i < EVENTS; i++)
		if (leader < 0 ||
		    syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0) < 0)
			err(1, "perf_event_open");
	return (int)leader;
}

static uint64_t
time_batch(int way, pmc_id_t leader, int fd)
{
	const uint64_t began = monotonic_ns();
	struct pmc_group_member members[EVENTS];
	struct pmc_group_times times;
	uint64_t words[3 + EVENTS];
	uint32_t n = EVENTS;

	for (int i = 0; i < READS; i++) {
		if (way < WAYS - 1)
			check(pmc_group_read(
			    leader, &n, members, way == 0 ? &times : NULL));
		else if (read(fd, words, sizeof(words)) < 0)
			err(1, "read");
	}
	return monotonic_ns() - began;
}

static int
by_value(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

int
main(void)
{
	static uint64_t spent[WAYS][BATCHES];
	const pmc_id_t leader = open_ours();
	const int fd = open_bare();

	for (int batch = 0; batch < BATCHES; batch++)
		for (int way = 0; way < WAYS; way++)
			spent[way][batch] = time_batch(way, leader, fd);
	for (int way = 0; way < WAYS; way++) {
		const uint64_t *median = &spent[way][BATCHES / 2];

		qsort(spent[way], BATCHES, sizeof(spent[way][0]), by_value);
		printf("%f\n", (double)*median / READS);
	}
	return 0;
}
