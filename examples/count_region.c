/* Measures two nested regions, and prints them: count_region [EVENT,...] */
#include <libpmc/region.h>
#include <stdlib.h>

enum { ITEMS = 1 << 18 };

static int
compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static int
failed(void)
{
	const struct pmc_error *error = pmc_last_error();

	(void)fprintf(stderr, "%s\n%s\n", error->message, error->remedy);
	return 1;
}

int
main(int argc, char **argv)
{
	static int items[ITEMS];
	struct pmc_regions *regions =
	    pmc_regions_create(argc > 1 ? argv[1] : NULL);

	if (regions == NULL)
		return failed();
	pmc_region_begin(regions, "work");

	pmc_region_begin(regions, "fill");
	for (int i = 0; i < ITEMS; i++)
		items[i] = (int)((unsigned)i * 7919 % ITEMS);
	pmc_region_end(regions, "fill");

	pmc_region_begin(regions, "sort");
	qsort(items, ITEMS, sizeof(items[0]), compare);
	pmc_region_end(regions, "sort");

	pmc_region_end(regions, "work");
	if (pmc_regions_print(regions, stdout) < 0)
		return failed();
	pmc_regions_release(regions);
	return 0;
}
