/* The statistics of --repeat and --compare, on seeded runs of known truth. */
#include <math.h>

#include "support/check.h"

#include "common/repeat/statistics.h"

enum { RUNS_MAX = 30, TRIALS = 4000 };

typedef double noise_fn(uint64_t *seed);

static double
uniform(uint64_t *seed)
{
	return ((double)(test_random(seed) >> 11) + 0.5) / 0x1p53;
}

static double
normal(uint64_t *seed)
{
	return sqrt(-2 * log(uniform(seed))) * cos(2 * M_PI * uniform(seed));
}

static double
skewed(uint64_t *seed)
{
	return exp(normal(seed));
}

static double
spiky(uint64_t *seed)
{
	return normal(seed) + (uniform(seed) < 0.05 ? 40 : 0);
}

/* A count that is nearly always the same, as migrations are. */
static double
rare(uint64_t *seed)
{
	return uniform(seed) < 0.2 ? 0.1 : 0;
}

/* Counts near 1000, on a machine that drifts. */
static struct change
trial(noise_fn *noise, size_t runs, double rise, uint64_t *seed)
{
	double a[RUNS_MAX], b[RUNS_MAX];

	for (size_t i = 0; i < runs; i++) {
		const double drift = 1000 + 2 * (double)i;

		a[i] = round(drift + 10 * noise(seed));
		b[i] = round(drift * rise + 10 * noise(seed));
	}
	return statistics_change(&(struct run_values) { a, runs, 1, 0 },
	    &(struct run_values) { b, runs, 1, 0 });
}

static void
t_matches_the_tables(void **state)
{
	static const double table[][2] = { { 1, 12.706 }, { 2, 4.303 },
		{ 5, 2.571 }, { 19, 2.093 }, { 120, 1.980 }, { 99999, 1.960 } };

	for (size_t i = 0; i < nitems(table); i++)
		assert_float_equal(
		    statistics_t95((size_t)table[i][0]), table[i][1], 0.001);
}

static void
spread_of_known_values(void **state)
{
	double values[] = { 100, 102, 98, 101, 99, 160 };
	struct spread s;

	assert_true(
	    statistics_spread(&(struct run_values) { values, 6, 1, 0 }, &s));
	assert_float_equal(s.mean, 110, 1e-6);
	assert_float_equal(s.deviation, sqrt(602), 1e-4);
	assert_float_equal(s.high - s.mean, 2.5706 * sqrt(602.0 / 6), 0.01);
	assert_float_equal(s.median, 100.5, 1e-6);
	assert_true(s.least == 98 && s.most == 160);
	assert_int_equal(s.outliers, 1);

	assert_true(
	    statistics_spread(&(struct run_values) { values, 1, 1, 0 }, &s));
	assert_true(s.mean == 100 && isnan(s.deviation) && isnan(s.low));
}

/* 5% of 4000 trials is 200, with a standard deviation of 14. */
static void
false_alarms_are_one_in_twenty_at_most(void **state)
{
	static noise_fn *const noises[] = { normal, skewed, spiky, rare };
	static const size_t runs[] = { 2, 5, 20 };
	uint64_t seed = 1;

	for (size_t n = 0; n < nitems(noises); n++) {
		for (size_t r = 0; r < nitems(runs); r++) {
			int alarms = 0;

			for (int i = 0; i < TRIALS; i++)
				alarms += trial(noises[n], runs[r], 1, &seed)
					      .verdict != VERDICT_NONE;
			assert_in_range(
			    alarms, noises[n] == normal ? 130 : 0, 235);
		}
	}
}

static void
a_planted_rise_is_found_and_bracketed(void **state)
{
	uint64_t seed = 2;
	int held = 0;

	for (int i = 0; i < TRIALS; i++) {
		const struct change c = trial(normal, 20, 1.05, &seed);

		assert_int_equal(c.verdict, VERDICT_INCREASE);
		assert_true(statistics_exceeds(&c, 2));
		assert_false(statistics_exceeds(&c, 6));
		held += c.percent_low <= 5 && 5 <= c.percent_high;
	}
	assert_in_range(held, 3750, 3900);
}

static void
multiplexing_error_widens_the_interval(void **state)
{
	double a[] = { 1000, 1001, 999, 1000 },
	       b[] = { 1020, 1019, 1021, 1020 };
	struct run_values before = { a, 4, 1, 0 }, after = { b, 4, 1, 0 };

	assert_int_equal(
	    statistics_change(&before, &after).verdict, VERDICT_INCREASE);
	before.error = after.error = 4 * statistics_variance(950, 1050);
	assert_int_equal(
	    statistics_change(&before, &after).verdict, VERDICT_NONE);
}

static void
a_rise_from_nothing_has_no_percentage(void **state)
{
	double none[] = { 0, 0, 0 }, some[] = { 50, 51, 50 };
	const struct run_values before = { none, 3, 1, 0 },
				after = { some, 3, 1, 0 };
	struct change c = statistics_change(&before, &after);

	assert_true(isnan(c.percent) && statistics_exceeds(&c, 1000));
	c = statistics_change(&before, &before);
	assert_true(c.verdict == VERDICT_NONE && !statistics_exceeds(&c, 0));
}

/* Whether a run of up to `most' rounds ends with a verdict, and after how many.
 */
static bool
sequential_trial(
    noise_fn *noise, double rise, bool paired, uint64_t *seed, size_t *rounds)
{
	enum { MOST = 40, SAVED = 20 };
	double a[MOST], b[MOST];

	for (size_t i = 0; i < MOST; i++) {
		a[i] = round(1000 + 10 * noise(seed));
		b[i] = round(1000 * rise + 10 * noise(seed));
	}
	for (size_t n = 1; n <= MOST; n++) {
		const struct test_design design = {
			statistics_look_alpha(n, MOST), paired
		};

		*rounds = n;
		if (design.alpha > 0 &&
		    statistics_change_by(
			&(struct run_values) { a, paired ? n : SAVED, 1, 0 },
			&(struct run_values) { b, n, 1, 0 }, design)
			    .verdict != VERDICT_NONE)
			return true;
	}
	return false;
}

static void
stopping_early_keeps_false_alarms_to_one_in_twenty(void **state)
{
	noise_fn *const noises[] = { normal, skewed, spiky, rare };
	uint64_t seed = 7;
	size_t rounds;

	for (size_t i = 0; i < 8; i++) {
		size_t alarms = 0;

		for (size_t t = 0; t < TRIALS; t++)
			alarms += sequential_trial(
			    noises[i / 2], 1, i % 2, &seed, &rounds);
		assert_in_range(alarms, 0, TRIALS / 20);
	}
	for (size_t t = 0; t < 100; t++) {
		assert_true(
		    sequential_trial(normal, 1.1, t % 2, &seed, &rounds));
		assert_in_range(rounds, 5, 7);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(t_matches_the_tables),
		cmocka_unit_test(spread_of_known_values),
		cmocka_unit_test(false_alarms_are_one_in_twenty_at_most),
		cmocka_unit_test(a_planted_rise_is_found_and_bracketed),
		cmocka_unit_test(
		    stopping_early_keeps_false_alarms_to_one_in_twenty),
		cmocka_unit_test(multiplexing_error_widens_the_interval),
		cmocka_unit_test(a_rise_from_nothing_has_no_percentage),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
