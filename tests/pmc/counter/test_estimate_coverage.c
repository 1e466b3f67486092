/* Intervals from the running kernel hold the true count. */
#include <math.h>

#include "base/clock.h"
#include "pmc/counter/sets.h"

/*
 * Of 100 independent 95% intervals, fewer than 84 hold the truth about once in
 * 100,000 runs. Of 75% intervals, fewer do in 98 runs of 100.
 */
enum { TRIALS = 100, HELD_MIN = 84 };
enum { MULTIPLEXED = 3, WATCHED = 7 };

static volatile long watched[WATCHED];

/* By CPU time, which is what events are scaled by. */
static void
spin(uint64_t ns)
{
	const uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		continue;
}

/* Runs of page faults, a few of them long, with pauses between. */
static void
fault_unevenly(uint64_t *seed)
{
	for (int i = 0; i < 60; i++) {
		const uint64_t most = test_random(seed) % 10 == 0 ? 400 : 60;

		fault((long)(test_random(seed) % most));
		spin(test_random(seed) % (300 * NS_PER_US));
	}
}

static bool
is_bounded(struct pmc_reading reading)
{
	return (reading.flags & PMC_READING_BOUNDED) != 0;
}

/* Counts page faults always, and on one counter that three events share. */
static struct pmc_reading
estimate_faults(uint64_t seed, size_t which, uint64_t *truth)
{
	struct pmc_counters *set = new_set(PMC_COUNTERS_BOUNDS, 2);
	struct pmc_reading r[1 + MULTIPLEXED];

	for (size_t i = 0; i < nitems(r); i++)
		assert_pmc(add(set, "page-faults", i > 0 ? MUX : 0));
	assert_pmc(pmc_counters_attach(set, TARGET(THREAD, 0)));
	/* A loaded machine gives fewer time slices, so the work goes on for
	 * longer.
	 */
	do {
		assert_pmc(pmc_counters_start(set));
		fault_unevenly(&seed);
		fault_unevenly(&seed);
		assert_pmc(pmc_counters_stop(set));
		assert_pmc(pmc_counters_read(set, r, nitems(r), sizeof(*r)));
	} while (!is_bounded(r[1 + which]));
	pmc_counters_release(set);
	assert_int_equal(r[0].status, PMC_STATUS_EXACT);
	*truth = r[0].value;
	return r[1 + which];
}

static void
intervals_hold_the_count_of_an_always_on_twin(void **state)
{
	double bias = 0, squares = 0, half_widths = 0;
	int held = 0;

	for (uint64_t trial = 0; trial < TRIALS; trial++) {
		uint64_t truth;
		const struct pmc_reading r =
		    estimate_faults(trial + 1, trial % MULTIPLEXED, &truth);
		const double error = (double)r.value / (double)truth - 1;

		held += r.low <= truth && truth <= r.high;
		bias += error / TRIALS;
		squares += error * error / TRIALS;
		half_widths +=
		    (double)(r.high - r.low) / 2 / (double)truth / TRIALS;
	}
	print_message("held %d of %d; bias %.3f, error %.3f, half width %.3f\n",
	    held, TRIALS, bias, sqrt(squares), half_widths);
	assert_in_range(held, HELD_MIN, TRIALS);
	/* Not by being wide: twice the error would be just enough. */
	assert_true(half_widths < 5 * sqrt(squares));
	assert_true(fabs(bias) < 5 * sqrt(squares / TRIALS));
}

/* Writes to one of more watchpoints than fit, with a pause after each write. */
static struct pmc_reading
estimate_writes(uint64_t pause_ns, uint64_t *truth)
{
	struct pmc_counters *set = new_set(PMC_COUNTERS_BOUNDS, 0);
	struct pmc_reading r;
	char spec[64];

	for (int i = 0; i < WATCHED; i++) {
		snprintf(
		    spec, sizeof(spec), "mem:%p/8:w:u", (void *)&watched[i]);
		if (add(set, spec, MUX) < 0) {
			pmc_counters_release(set);
			skip_because("this CPU has no watchpoints");
		}
	}
	if (pmc_counters_attach(set, TARGET(THREAD, 0)) < 0) {
		pmc_counters_release(set);
		skip_because("this CPU has no watchpoints");
	}
	assert_pmc(pmc_counters_start(set));
	*truth = 0;
	do {
		for (int i = 0; i < 100; i++, ++*truth) {
			watched[0] = i;
			spin(pause_ns);
		}
		r = total(set, 0);
	} while (r.enabled_ns < 150 * NS_PER_MS ||
	    (r.status != PMC_STATUS_EXACT && r.flags == 0));
	pmc_counters_release(set);
	if (r.status == PMC_STATUS_EXACT)
		skip_because("this CPU has more than six watchpoints");
	return r;
}

/*
 * A hit slows the target, by however much it costs on this machine, but only in
 * that watchpoint's own time slices. Whatever is not marked biased must be
 * right.
 */
static void
an_estimate_that_hits_distort_is_marked(void **state)
{
	static const uint64_t pauses_us[] = { 0, 10, 40, 150, 500, 1500 };

	for (size_t i = 0; i < nitems(pauses_us); i++) {
		uint64_t truth;
		const struct pmc_reading r =
		    estimate_writes(pauses_us[i] * NS_PER_US, &truth);
		/* From two standard errors on each side to six. */
		const uint64_t margin = r.high - r.low;

		if (i == 0)
			assert_int_equal(r.flags, PMC_READING_BIASED);
		if (i == nitems(pauses_us) - 1)
			assert_int_equal(r.flags, PMC_READING_BOUNDED);
		if (is_bounded(r))
			assert_in_range(truth, r.low - min_u64(r.low, margin),
			    r.high + margin);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(intervals_hold_the_count_of_an_always_on_twin),
		cmocka_unit_test(an_estimate_that_hits_distort_is_marked),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
