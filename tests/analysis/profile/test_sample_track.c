/* A track gives back the samples that it was given, in the order of time. */
#include <stdlib.h>

#include "analysis/profile/sample_track.h"
#include "support/check.h"

enum { COUNT = 1000 };

/* Of any length in bits. */
static uint64_t
any_number(void)
{
	return ((uint64_t)random() << 33 ^ (uint64_t)random() << 16 ^
		   (uint64_t)random()) >>
	    random() % 64;
}

/* `stride' has no factor in common with COUNT, so it visits every sample. */
static void
check_round_trip(size_t stride, uint64_t zero_ns)
{
	static struct track_sample given[COUNT], got[COUNT];
	struct sample_track track = { 0 };
	uint64_t time_ns = zero_ns;

	for (size_t i = 0; i < COUNT; i++) {
		time_ns += 1 + any_number() / (2 * COUNT);
		given[i] = (struct track_sample) { time_ns, any_number(),
			(uint32_t)any_number() };
	}
	for (size_t i = 0; i < COUNT; i++)
		assert_true(
		    sample_track_add(&track, given[i * stride % COUNT]));
	assert_int_equal(track.count, COUNT);
	sample_track_unpack(&track, zero_ns, got);
	for (size_t i = 0; i < COUNT; i++) {
		assert_int_equal(got[i].time_ns, given[i].time_ns - zero_ns);
		assert_int_equal(got[i].weight, given[i].weight);
		assert_int_equal(got[i].entry, given[i].entry);
	}
	free(track.bytes);
}

static void
samples_come_back_by_time(void **state)
{
	(void)state;
	srandom(1);
	check_round_trip(1, 0);
	check_round_trip(1, UINT64_C(1800000000) * 1000000000);
	check_round_trip(7, 12345);
	check_round_trip(COUNT - 1, 0);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(samples_come_back_by_time),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
