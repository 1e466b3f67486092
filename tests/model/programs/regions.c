/*
 * regions EVENTS
 *
 * Touches 300 fresh pages in each of two visits to "outer", 100 of them within
 * "inner". Prints a line for each region and event: the region's name, the
 * status and the value.
 */
#include <err.h>
#include <inttypes.h>
#include <libpmc/region.h>
#include <sys/mman.h>
#include <unistd.h>

static void
check(int result)
{
	if (result < 0)
		errx(1, "%s", pmc_last_error()->message);
}

/* A sanitizer's shadow memory would take faults of its own. */
__attribute__((no_sanitize("address", "thread"))) static void
touch(size_t pages)
{
	const size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise((void *)memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
}

static int
print_row(void *arg, const struct pmc_region_row *row)
{
	for (size_t i = 0;
	     row->tid == PMC_REGION_ALL_THREADS && i < row->nevents; i++)
		printf("%s %s %" PRIu64 "\n", row->name,
		    row->readings[i]->status == PMC_STATUS_EXACT ? "exact" :
			row->readings[i]->status == PMC_STATUS_SCALED ?
								   "scaled" :
								   "missing",
		    row->readings[i]->value);
	return 0;
}

int
main(int argc, char **argv)
{
	struct pmc_regions *regions = pmc_regions_create(argv[1]);

	check(regions != NULL ? 0 : -1);
	for (int visit = 0; visit < 2; visit++) {
		check(pmc_region_begin(regions, "outer"));
		touch(200);
		check(pmc_region_begin(regions, "inner"));
		touch(100);
		check(pmc_region_end(regions, "inner"));
		check(pmc_region_end(regions, "outer"));
	}
	check(pmc_regions_read(regions, print_row, NULL));
	pmc_regions_release(regions);
	return 0;
}
