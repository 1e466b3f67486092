/*
 * Named, nested regions of a program, measured in each thread that enters
 * them. Calls return 0, or -1 with errno and pmc_last_error() set.
 */
#ifndef LIBPMC_REGION_H
#define LIBPMC_REGION_H

#include <stdint.h>
#include <stdio.h>

#include <libpmc/counters.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PMC_REGION_EVENTS_MAX 32
#define PMC_REGION_DEPTH_MAX 256
#define PMC_REGION_NAME_MAX 1024

struct pmc_regions;

/* `events' is a list with commas, or NULL for the defaults. */
struct pmc_regions *pmc_regions_create(const char *events);
/* Each begin needs its end, even if it failed. A NULL name ends the innermost.
 */
int pmc_region_begin(struct pmc_regions *regions, const char *name);
int pmc_region_end(struct pmc_regions *regions, const char *name);

#define PMC_REGION_ALL_THREADS (-1)

/* Totals of the finished visits, inner regions included. */
struct pmc_region_row {
	uint32_t size;
	int32_t tid; /* or PMC_REGION_ALL_THREADS */
	const char *thread_name;
	const char *name;
	uint32_t depth; /* 0 for an outermost region */
	uint32_t nevents;
	uint64_t calls, wall_ns;
	uint64_t missed; /* visits, to any region, that could not be measured */
	const struct pmc_event_info *const *events;
	const struct pmc_reading *const *readings;
	/*
	 * Since 1.1, if `size' covers them: the wall time of single visits. The
	 * median and the 99th percentile are right to within 1/64.
	 */
	uint64_t min_ns, median_ns, p99_ns, max_ns;
};

/*
 * Calls back for each row until a call returns nonzero, and returns that. The
 * sums of all threads come first, then each thread; a region precedes those
 * within it. A row lasts until the callback returns.
 */
typedef int pmc_region_fn(void *arg, const struct pmc_region_row *row);
int pmc_regions_read(
    struct pmc_regions *regions, pmc_region_fn *each, void *arg);
/* The same rows, as a table for people. */
int pmc_regions_print(struct pmc_regions *regions, FILE *stream);

#define PMC_REGIONS_TABLE 0 /* that table, with the times of single visits */
#define PMC_REGIONS_JSON 1  /* a line for each row */
int pmc_regions_write(struct pmc_regions *regions, FILE *stream, int format);

void pmc_regions_release(struct pmc_regions *regions);

#ifdef __cplusplus
}
#endif
#endif
