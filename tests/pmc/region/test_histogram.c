/* Percentiles of the histogram, against those of the sorted values. */
#include <stdlib.h>

#include "support/check.h"

#include "pmc/region/histogram.h"

static int
ascending(const void *a, const void *b)
{
	const uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

static void
merged_percentiles_are_within_a_64th(void **state)
{
	uint64_t seed = 1, values[500];

	for (int trial = 0; trial < 500; trial++) {
		const size_t n = 1 + (size_t)trial;
		struct pmci_histogram halves[2] = { 0 }, all = { 0 };

		for (size_t i = 0; i < n; i++) {
			values[i] = test_random(&seed);
			values[i] >>= test_random(&seed) % 64;
			assert_int_equal(
			    pmci_histogram_add(&halves[i % 2], values[i]), 0);
		}
		for (int i = 0; i < 2; i++) {
			assert_int_equal(
			    pmci_histogram_merge(&all, &halves[i]), 0);
			pmci_histogram_free(&halves[i]);
		}
		qsort(values, n, sizeof(values[0]), ascending);
		assert_true(
		    all.least == values[0] && all.most == values[n - 1]);
		for (unsigned percent = 1; percent <= 100; percent++) {
			const uint64_t want =
			    values[(n * percent + 99) / 100 - 1];
			const uint64_t got =
			    pmci_histogram_percentile(&all, percent);

			assert_true((got > want ? got - want : want - got) <=
			    want / 64);
		}
		pmci_histogram_free(&all);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(merged_percentiles_are_within_a_64th),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
