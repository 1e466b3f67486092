/* Scaling, bounds, and the time slices that the library gives. test-tag: tsan
 */
#include <math.h>

#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/counter/sets.h"
#include "pmc/counter/strata.h"

enum { WATCHED = 7 };

static volatile long watched[WATCHED];

static void
scaling_uses_128_bits(void **state)
{
	static const struct {
		uint64_t raw, enabled, running, value;
		enum pmc_status status;
	} cases[] = {
		{ 700, 50, 50, 700, PMC_STATUS_EXACT },
		{ 700, 50, 51, 700, PMC_STATUS_EXACT },
		{ 700, 200, 50, 2800, PMC_STATUS_SCALED },
		{ 0, 200, 50, 0, PMC_STATUS_SCALED },
		{ (1ULL << 60) + 1, 3ULL << 60, 1ULL << 60, (3ULL << 60) + 3,
		    PMC_STATUS_SCALED },
		{ UINT64_MAX / 3, 3, 1, UINT64_MAX, PMC_STATUS_SCALED },
		{ 700, 200, 0, 0, PMC_STATUS_NOT_COUNTED },
		{ 0, 0, 0, 0, PMC_STATUS_NOT_COUNTED },
	};
	struct pmc_reading r;

	for (size_t i = 0; i < nitems(cases); i++) {
		assert_pmc(pmc_estimate(cases[i].raw, cases[i].enabled,
		    cases[i].running, &r, sizeof(r)));
		assert_int_equal(r.status, cases[i].status);
		assert_int_equal(r.value, cases[i].value);
		assert_int_equal(
		    r.reason != NULL, r.status == PMC_STATUS_NOT_COUNTED);
		assert_int_equal(r.flags, 0);
	}
	assert_fails(pmc_estimate(1, 1, 1, NULL, sizeof(r)), EINVAL);
}

static void
an_estimate_past_64_bits_is_marked(void **state)
{
	const struct pmci_raw_count counts = { 1ULL << 63, 2, 1 };
	const struct pmci_strata strata = { .count = 100, .closed = counts };
	struct pmc_reading r;

	assert_pmc(pmc_estimate(1ULL << 63, 2, 1, &r, sizeof(r)));
	pmci_strata_estimate(&strata, &counts, &r);
	assert_int_equal(r.status, PMC_STATUS_SCALED);
	assert_int_equal(r.flags, PMC_READING_OVERFLOW);
	assert_int_equal(r.value, UINT64_MAX);
	assert_non_null(r.reason);
}

static void
a_reading_can_grow(void **state)
{
	struct grown {
		struct pmc_reading reading;
		uint64_t added;
	} theirs[2], ours = { .reading.value = 7, .added = 9 };
	struct pmc_counters *set = set_of("page-faults", 0);

	assert_int_equal(PMCI_READING_SIZE_1_0, 72);
	assert_fails(pmc_estimate(1, 1, 1, &theirs->reading, 71), EINVAL);

	/* An old caller of a later library. */
	memset(theirs, 0xff, sizeof(theirs));
	pmci_copy_out(theirs, PMCI_READING_SIZE_1_0, &ours, sizeof(ours));
	assert_int_equal(theirs[0].reading.value, 7);
	assert_int_equal(theirs[0].added, UINT64_MAX);

	/* A later caller of this library. */
	assert_pmc(add(set, "page-faults", MEMBER));
	assert_pmc(pmc_counters_start(set));
	fault(100);
	assert_pmc(
	    pmc_counters_read(set, &theirs->reading, 2, sizeof(*theirs)));
	for (size_t i = 0; i < 2; i++) {
		assert_exact(theirs[i].reading, 100, 300);
		assert_int_equal(theirs[i].added, 0);
	}
	pmc_counters_release(set);
}

/* A stream with bursts, of which one millisecond in each four is seen. */
static struct pmc_reading
replay(uint64_t *seed, int rounds, uint64_t *truth)
{
	struct pmci_strata strata = { 0 };
	struct pmci_raw_count counts = { 0 };
	struct pmc_reading reading;

	*truth = 0;
	for (int i = 0; i < 4 * rounds; i++) {
		const uint64_t count = test_random(seed) %
		    (test_random(seed) % 10 == 0 ? 1000 : 50);

		*truth += count;
		counts.enabled += NS_PER_MS;
		if (i % 4 == 3) {
			counts.raw += count;
			counts.running += NS_PER_MS;
			pmci_strata_add_counts(&strata, &counts, 0);
		}
	}
	pmci_estimate(&counts, &reading);
	pmci_strata_estimate(&strata, &counts, &reading);
	return reading;
}

static void
bounds_hold_the_truth(void **state)
{
	uint64_t seed = 7, truth;
	double squares = 0, widths = 0;
	int held = 0;

	for (int i = 0; i < 1000; i++) {
		const struct pmc_reading r = replay(&seed, 200, &truth);

		assert_int_equal(r.flags, PMC_READING_BOUNDED);
		assert_in_range(r.value, r.low, r.high);
		assert_true(r.low >= r.raw);
		held += r.low <= truth && truth <= r.high;
		squares += pow((double)r.value - (double)truth, 2) / 1000;
		widths += (double)(r.high - r.low) / 2 / 1000;
	}
	assert_in_range(held, 930, 990);
	assert_true(widths < 3 * sqrt(squares));
	assert_int_equal(replay(&seed, 7, &truth).flags, 0);
}

/*
 * A rate of 1 a microsecond, then of 9. In the first half, the event's time
 * slices run late, and take three quarters of each round instead of one.
 */
static void
late_time_slices_weigh_no_more(void **state)
{
	struct pmci_strata strata = { 0 };
	struct pmci_raw_count counts = { 0 };
	struct pmc_reading r;

	for (int i = 0; i < 200; i++) {
		const uint64_t us = i < 100 ? 3000 : 1000;

		counts.raw += us * (i < 100 ? 1 : 9);
		counts.running += us * NS_PER_US;
		counts.enabled += 4 * NS_PER_MS;
		pmci_strata_add_counts(&strata, &counts, 0);
	}
	pmci_estimate(&counts, &r);
	assert_int_equal(r.value, 2400000);
	pmci_strata_estimate(&strata, &counts, &r);
	assert_in_range(r.value, 3980000, 4020000);
	assert_in_range(4000000, r.low, r.high);
}

/* A steady rate, and 4% of the time between time slices. */
static void
bounds_reach_both_ends_of_the_gaps(void **state)
{
	struct pmci_strata strata = { 0 };
	struct pmci_raw_count counts = { 0 };
	struct pmc_reading r;

	for (int i = 0; i < 100; i++) {
		counts.raw += 2400;
		counts.running += 240 * NS_PER_US;
		counts.enabled += NS_PER_MS;
		pmci_strata_add_counts(&strata, &counts, 0.04);
	}
	pmci_estimate(&counts, &r);
	pmci_strata_estimate(&strata, &counts, &r);
	assert_int_equal(r.value, 980000);
	assert_in_range(r.low, 955000, 965000);
	assert_in_range(r.high, 1000000, 1010000);
}

static bool
all_bounded(struct pmc_counters *set, size_t first, size_t n)
{
	for (size_t i = first; i < n; i++)
		if ((total(set, i).flags & PMC_READING_BOUNDED) == 0 ||
		    total(set, i).raw < 500)
			return false;
	return true;
}

static void
a_limit_makes_groups_rotate(void **state)
{
	struct pmc_counters *set = new_set(PMC_COUNTERS_BOUNDS, 3);
	struct pmc_reading r[7];
	double shares = 0;

	assert_pmc(add(set, "page-faults", 0));
	for (int i = 0; i < 6; i++)
		assert_pmc(add(set, "page-faults", i % 2 ? MEMBER : MUX));
	assert_pmc(pmc_counters_start(set));
	while (!all_bounded(set, 1, 7))
		fault(500);
	assert_pmc(pmc_counters_stop(set));
	assert_pmc(pmc_counters_read(set, r, 7, sizeof(*r)));
	assert_int_equal(r[0].status, PMC_STATUS_EXACT);
	for (int i = 1; i < 7; i += 2) {
		assert_int_equal(r[i].status, PMC_STATUS_SCALED);
		assert_int_equal(r[i].flags, PMC_READING_BOUNDED);
		assert_int_equal(r[i].running_ns, r[i + 1].running_ns);
		assert_in_range(r[i].value, r[i].low, r[i].high);
		assert_in_range(r[i].value, r[0].value / 8, r[0].value * 8);
		shares += r[i].share;
	}
	assert_true(shares > 0.3 && shares < 1.1);
	pmc_counters_release(set);
}

static double
correlation(struct pmc_counters *set, int a, int b, uint32_t flags)
{
	double r = 2;

	assert_pmc(pmc_counters_correlation(set, a, b, flags, &r));
	return r;
}

static void
errors_in_a_group_are_correlated(void **state)
{
	struct pmc_counters *set = new_set(PMC_COUNTERS_BOUNDS, 3);
	struct pmc_reading r[6];
	double unused;

	for (int i = 0; i < 2; i++) {
		assert_pmc(add(set, "page-faults", MUX));
		assert_pmc(add(set, "minor-faults", MEMBER));
		assert_pmc(add(set, "alignment-faults", MEMBER));
	}
	assert_true(isnan(correlation(set, 0, 1, 0)));
	assert_pmc(pmc_counters_start(set));
	while (!all_bounded(set, 0, 2) || !all_bounded(set, 3, 5)) {
		fault(500);
		for (volatile int i = 0; i < 300000; i++)
			continue;
	}
	assert_pmc(pmc_counters_stop(set));
	assert_pmc(pmc_counters_read(set, r, 6, sizeof(*r)));
	assert_true(correlation(set, 0, 1, 0) > 0.9);
	assert_true(correlation(set, 0, 1, 0) == correlation(set, 1, 0, 0));
	assert_true(correlation(set, 4, 4, 0) == 1);
	/* One never happened; one is in the other group; none was read so. */
	assert_true(isnan(correlation(set, 0, 2, 0)));
	assert_true(isnan(correlation(set, 0, 3, 0)));
	assert_true(isnan(correlation(set, 0, 1, PMC_CORRELATION_INTERVAL)));

	assert_pmc(pmc_counters_read_interval(set, r, 6, sizeof(*r)));
	assert_true(correlation(set, 3, 4, PMC_CORRELATION_INTERVAL) > 0.9);
	assert_pmc(pmc_counters_read_interval(set, r, 6, sizeof(*r)));
	assert_true(isnan(correlation(set, 3, 4, PMC_CORRELATION_INTERVAL)));
	assert_pmc(pmc_counters_reset(set));
	assert_true(isnan(correlation(set, 0, 1, 0)));

	assert_fails(pmc_counters_correlation(set, 0, 6, 0, &unused), EINVAL);
	assert_fails(pmc_counters_correlation(set, -1, 0, 0, &unused), EINVAL);
	assert_fails(pmc_counters_correlation(set, 0, 1, 2, &unused), EINVAL);
	assert_fails(pmc_counters_correlation(set, 0, 1, 0, NULL), EINVAL);
	assert_fails(pmc_counters_correlation(NULL, 0, 1, 0, &unused), EINVAL);
	pmc_counters_release(set);
}

static void
an_oversized_group_is_split_or_refused(void **state)
{
	static const uint32_t whole[] = { 0, MUX | PMC_EVENT_NO_SPLIT };
	struct pmc_counters *set;

	for (size_t i = 0; i < nitems(whole); i++) {
		set = new_set(0, 2);
		assert_pmc(add(set, "page-faults", whole[i]));
		assert_pmc(add(set, "page-faults", MEMBER));
		assert_fails(add(set, "page-faults", MEMBER), ENOSPC);
		assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_NO_COUNTER);
		pmc_counters_release(set);
	}
	set = new_set(PMC_COUNTERS_BOUNDS, 2);
	for (int i = 0; i < 3; i++)
		assert_pmc(add(set, "page-faults", i > 0 ? MEMBER : MUX));
	start_on(set, TARGET(THREAD, 0));
	while (!all_bounded(set, 0, 3))
		fault(500);
	assert_int_equal(
	    total(set, 2).flags, PMC_READING_BOUNDED | PMC_READING_SPLIT);
	pmc_counters_release(set);
}

static void
a_starved_event_is_not_a_zero(void **state)
{
	struct pmc_counters *set = new_set(0, 1);

	assert_pmc(add(set, "page-faults", 0));
	assert_fails(add(set, "page-faults", 0), ENOSPC);
	assert_pmc(add(set, "page-faults", MUX));
	assert_pmc(pmc_counters_start(set));
	fault(2000);
	assert_int_equal(total(set, 0).status, PMC_STATUS_EXACT);
	assert_int_equal(total(set, 1).status, PMC_STATUS_NOT_COUNTED);
	assert_non_null(total(set, 1).reason);
	pmc_counters_release(set);
}

static struct pmc_counters *
watch_all(uint32_t flags)
{
	struct pmc_counters *set = new_set(PMC_COUNTERS_BOUNDS, 0);
	char spec[64];

	for (int i = 0; i < WATCHED; i++) {
		snprintf(
		    spec, sizeof(spec), "mem:%p/8:w:u", (void *)&watched[i]);
		assert_pmc(add(set, spec, i == 0 ? 0 : flags));
	}
	return set;
}

static uint64_t
least_raw(struct pmc_counters *set, size_t first, size_t n)
{
	uint64_t least = UINT64_MAX;

	for (size_t i = first; i < n; i++)
		least = min_u64(least, total(set, i).raw);
	return least;
}

/* The last is never written, so any count of its belongs to another. */
static void *
write_watched(void *set)
{
	uintptr_t rounds = 0;

	for (; total(set, WATCHED - 1).running_ns == 0 ||
	     least_raw(set, 1, WATCHED - 1) < 500;
	     rounds += 50)
		for (int n = 0; n < 50; n++)
			for (int i = 0; i < WATCHED - 1; i++)
				watched[i] = n;
	return (void *)rounds;
}

static void
watchpoints_rotate(void **state)
{
	struct pmc_counters *set = watch_all(0);
	const int before = descriptors();
	pthread_t thread;
	void *rounds;

	if (pmc_counters_start(set) == 0 || errno != ENOSPC) {
		pmc_counters_release(set);
		skip_because("this CPU has no watchpoints, or more than six");
	}
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_NO_COUNTER);
	assert_int_equal(descriptors(), before);
	pmc_counters_release(set);

	set = watch_all(MUX);
	assert_pmc(pmc_counters_start(set));
	assert_int_equal(pthread_create(&thread, NULL, write_watched, set), 0);
	pthread_join(thread, &rounds);
	assert_exact(total(set, 0), (uintptr_t)rounds, (uintptr_t)rounds);
	for (size_t i = 1; i < WATCHED - 1; i++) {
		assert_int_equal(total(set, i).status, PMC_STATUS_SCALED);
		assert_in_range(total(set, i).raw, 500, (uintptr_t)rounds);
	}
	assert_int_equal(total(set, WATCHED - 1).value, 0);
	/* Its time slices were the quickest, and so did the most work. */
	assert_int_equal(total(set, 1).flags, PMC_READING_BIASED);
	pmc_counters_release(set);
}

static void
the_librarys_thread_is_not_counted(void **state)
{
	struct pmc_counters *outer = set_of("context-switches", 0);
	struct pmc_counters *set = new_set(0, 1);

	assert_pmc(pmc_counters_start(outer));
	assert_pmc(add(set, "page-faults", MUX));
	assert_pmc(add(set, "page-faults", MUX));
	assert_pmc(pmc_counters_start(set));
	assert_pmc(pmc_counters_reset(outer));
	usleep(100000);
	/* It changes time slices about 150 times meanwhile. */
	assert_exact(total(outer, 0), 1, 30);
	pmc_counters_release(set);
	pmc_counters_release(outer);
}

static void *
use_sets(void *shared)
{
	for (int i = 0; i < 6; i++) {
		struct pmc_counters *set =
		    new_set(PMC_COUNTERS_BOUNDS, (uint32_t)i % 2);
		struct pmc_reading r[2];

		assert_pmc(add(set, "page-faults", MUX));
		assert_pmc(add(set, "task-clock", MEMBER));
		start_on(set, TARGET(THREAD, 0));
		fault(20);
		assert_pmc(pmc_counters_read(set, r, 2, sizeof(*r)));
		assert_pmc(
		    pmc_counters_read_interval(shared, r, 2, sizeof(*r)));
		assert_pmc(i % 2 ? pmc_counters_stop(shared) :
				   pmc_counters_start(shared));
		pmc_counters_release(set);
	}
	return NULL;
}

static void
sixteen_threads_and_a_fork(void **state)
{
	struct pmc_counters *shared = new_set(PMC_COUNTERS_BOUNDS, 1);
	const int before = descriptors();
	pthread_t threads[16];
	struct child child;

	assert_pmc(add(shared, "page-faults", MUX));
	assert_pmc(add(shared, "task-clock", MUX));
	assert_pmc(pmc_counters_start(shared));
	for (size_t i = 0; i < nitems(threads); i++)
		assert_int_equal(
		    pthread_create(&threads[i], NULL, use_sets, shared), 0);
	if ((child = fork_child()).pid == 0)
		_exit(pmc_counters_alive(shared) != 1);
	assert_int_equal(reap(child), 0);
	for (size_t i = 0; i < nitems(threads); i++)
		pthread_join(threads[i], NULL);
	pmc_counters_release(shared);
	assert_int_equal(descriptors(), before);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(scaling_uses_128_bits),
		cmocka_unit_test(an_estimate_past_64_bits_is_marked),
		cmocka_unit_test(a_reading_can_grow),
		cmocka_unit_test(bounds_hold_the_truth),
		cmocka_unit_test(late_time_slices_weigh_no_more),
		cmocka_unit_test(bounds_reach_both_ends_of_the_gaps),
		cmocka_unit_test(a_limit_makes_groups_rotate),
		cmocka_unit_test(errors_in_a_group_are_correlated),
		cmocka_unit_test(an_oversized_group_is_split_or_refused),
		cmocka_unit_test(a_starved_event_is_not_a_zero),
		cmocka_unit_test(watchpoints_rotate),
		cmocka_unit_test(the_librarys_thread_is_not_counted),
		cmocka_unit_test(sixteen_threads_and_a_fork),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
