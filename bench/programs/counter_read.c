/*
 * Prints the nanoseconds of a read of a group of four by libpmc, and by a bare
 * read(2), each the median of batches that take turns.
 */
#include <err.h>
#include <libpmc/counters.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

enum { EVENTS = 4, BATCHES = 501, READS = 1000 };

static const struct {
	const char *name;
	uint64_t config;
} events[EVENTS] = { { "page-faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "task-clock", PERF_COUNT_SW_TASK_CLOCK } };

static struct pmc_counters *
open_ours(void)
{
	struct pmc_counters *set = pmc_counters_create(NULL);

	for (int i = 0; i < EVENTS; i++) {
		const struct pmc_event_opts opts = { .size = sizeof(opts),
			.flags = i > 0 ? PMC_EVENT_MEMBER : 0 };

		if (pmc_counters_add(set, events[i].name, &opts) < 0)
			errx(1, "%s", pmc_last_error()->message);
	}
	if (pmc_counters_start(set) < 0)
		errx(1, "%s", pmc_last_error()->message);
	return set;
}

static int
open_bare(void)
{
	long leader = -1;

	for (int i = 0; i < EVENTS; i++) {
		struct perf_event_attr attr = { .size = sizeof(attr),
			.type = PERF_TYPE_SOFTWARE,
			.config = events[i].config,
			.exclude_kernel = 1,
			.read_format = PERF_FORMAT_GROUP |
			    PERF_FORMAT_TOTAL_TIME_ENABLED |
			    PERF_FORMAT_TOTAL_TIME_RUNNING };
		const long fd =
		    syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);

		if (fd < 0)
			err(1, "perf_event_open");
		if (i == 0)
			leader = fd;
	}
	return (int)leader;
}

static int
by_value(const void *a, const void *b)
{
	return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

static double
median(uint64_t *times)
{
	const size_t middle = BATCHES / 2;

	qsort(times, BATCHES, sizeof(*times), by_value);
	return (double)times[middle] / READS;
}

int
main(void)
{
	struct pmc_counters *set = open_ours();
	const int fd = open_bare();
	uint64_t ours[BATCHES], bare[BATCHES], words[3 + EVENTS];
	struct pmc_reading readings[EVENTS];

	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t began = monotonic_ns();

		for (int i = 0; i < READS; i++)
			if (pmc_counters_read(
				set, readings, EVENTS, sizeof(*readings)) < 0)
				errx(1, "%s", pmc_last_error()->message);
		ours[batch] = monotonic_ns() - began;
		began = monotonic_ns();
		for (int i = 0; i < READS; i++)
			if (read(fd, words, sizeof(words)) < 0)
				err(1, "read");
		bare[batch] = monotonic_ns() - began;
	}
	printf("%f %f\n", median(ours), median(bare));
	pmc_counters_release(set);
	return 0;
}
