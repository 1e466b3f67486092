/* DWARF packages of both versions, sound and damaged. */
#include "support/check.h"

#include "analysis/dwarf/dwp_specimen.h"

static const char *const seeds[] = { DWP_CORPUS "/dwarf-4",
	DWP_CORPUS "/dwarf-5" };

static void
each_unit_is_found(void **state)
{
	for (size_t i = 0; i < 2; i++) {
		size_t size;
		uint8_t *data = test_read_file(seeds[i], &size);

		assert_int_equal(dwp_specimen_run(data, size), 2);
		free(data);
	}
}

static void
damage_to_the_package_is_survived(void **state)
{
	uint64_t random = 1;
	int spoilt = 0;

	for (int round = 0; round < 1500; round++) {
		size_t size;
		uint8_t *data = test_read_file(seeds[round % 2], &size);
		struct cursor c = cursor_over(data, size);
		const size_t start = 4 + cursor_u32(&c);

		for (uint64_t n = 1 + test_random(&random) % 8; n > 0; n--)
			data[start + test_random(&random) % (size - start)] =
			    (uint8_t)test_random(&random);
		spoilt += dwp_specimen_run(data, size) != 2;
		free(data);
	}
	assert_in_range(spoilt, 100, 1400);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
						each_unit_is_found),
		cmocka_unit_test(damage_to_the_package_is_survived) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
