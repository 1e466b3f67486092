/* Margins and the rule for noise, on seeded recordings whose truth is known. */
#include <math.h>
#include <string.h>

#include "analysis/view/sampling_error.h"
#include "support/check.h"

enum { FUNCTIONS_MAX = 1000, PERIOD = 1000000 };

static uint64_t seed = 1;

static double
uniform(void)
{
	return ((double)(test_random(&seed) >> 11) + 0.5) / 0x1p53;
}

static double
exponential(void)
{
	return -log(uniform());
}

static double
constant(void)
{
	return 1;
}

/* A mean of 1, with one in twenty a hundred times as large as the others. */
static double
skewed(void)
{
	return (uniform() < 0.05 ? 100 : 1) / 5.95;
}

/* Function i has 1 / (i + 1) of the first one's cost. */
struct simulated_program {
	size_t functions;
	double samples;         /* expected of the whole */
	double (*weight)(void); /* of a sample, in periods */
	double period;
	size_t changed;
	double factor; /* on the weights of `changed'; 0 for none */
	double more;   /* on the samples of `changed'; 0 for none */
};

struct simulated_run {
	struct tally all, of[FUNCTIONS_MAX];
};

static double
true_share(const struct simulated_program *p, size_t function)
{
	double sum = 0;

	for (size_t i = 0; i < p->functions; i++)
		sum += 1 / (double)(i + 1);
	return 1 / (double)(function + 1) / sum;
}

static void
add_sample(struct simulated_run *run, size_t function, double weight)
{
	const struct tally one = { 1, (uint64_t)round(weight),
		round(weight) * round(weight) };

	tally_add(&run->of[function], &one);
	tally_add(&run->all, &one);
}

static void
record(const struct simulated_program *p, struct simulated_run *run)
{
	const double first = p->samples * true_share(p, 0);

	memset(run, 0, sizeof(*run));
	for (size_t i = 0; i < p->functions; i++) {
		const bool changed = i == p->changed;
		double left = first / (double)(i + 1) *
		    (changed && p->more != 0 ? p->more : 1);

		while ((left -= exponential()) > 0)
			add_sample(run, i,
			    p->weight() * p->period *
				(changed && p->factor != 0 ? p->factor : 1));
	}
}

static void
margins_hold_95_times_in_100(void **state)
{
	static const struct simulated_program cases[] = {
		{ 10, 50, constant, PERIOD },
		{ 10, 1000, constant, PERIOD },
		{ 200, 1000, constant, PERIOD },
		{ 10, 1000, exponential, PERIOD },
		{ 10, 1000, skewed, PERIOD },
		{ 50, 300, skewed, PERIOD },
	};
	static struct simulated_run run;

	for (const struct simulated_program *p = cases;
	     p < cases + nitems(cases); p++) {
		const int rounds = 400;
		double held = 0;

		for (int round = 0; round < rounds; round++) {
			record(p, &run);
			for (size_t i = 0; i < 10; i++) {
				const struct share share =
				    share_estimate(&run.of[i], &run.all, true);

				held += share.low <= true_share(p, i) &&
				    true_share(p, i) <= share.high;
			}
		}
		held *= 10.0 / rounds;
		print_message("case %td: %.1f%% held\n", p - cases, held);
		assert_true(held >= 93.5);
		assert_true(held <= (p->weight == constant ? 97 : 99));
	}
}

struct verdict_counts {
	int false_alarms; /* comparisons with any function wrongly changed */
	int found;
};

/* Of 200 comparisons. */
static struct verdict_counts
compare(const struct simulated_program *a, const struct simulated_program *b,
    enum noise_model model, bool by_shares)
{
	static struct simulated_run before, after;
	const bool changed = b->more != 0 || b->factor != 0;
	struct verdict_counts counts = { 0 };

	for (int round = 0; round < 200; round++) {
		struct noise_rule rule = { model, .by_shares = by_shares };
		size_t comparisons = 0;
		bool wrong = false;

		record(a, &before);
		record(b, &after);
		for (size_t i = 0; i < a->functions; i++)
			comparisons +=
			    noise_can_be_exceeded(&before.of[i], &after.of[i]);
		rule.before = before.all;
		rule.after = after.all;
		rule.critical = noise_critical(comparisons);
		for (size_t i = 0; i < a->functions; i++) {
			const enum tally_verdict verdict =
			    noise_judge(&rule, &before.of[i], &after.of[i])
				.verdict;

			if (changed && i == b->changed)
				counts.found += verdict == TALLY_GREW;
			else
				wrong |= verdict >= TALLY_GREW;
		}
		counts.false_alarms += wrong;
	}
	print_message("of 200: %d false alarms, %d found\n",
	    counts.false_alarms, counts.found);
	return counts;
}

static void
like_runs_differ_at_most_one_time_in_20(void **state)
{
	static const struct {
		struct simulated_program before, after;
		enum noise_model model;
	} cases[] = {
		{ { 5, 500, constant, PERIOD }, { 5, 500, constant, PERIOD } },
		{ { 1000, 5000, constant, PERIOD },
		    { 1000, 5000, constant, PERIOD } },
		{ { 100, 2000, skewed, PERIOD },
		    { 100, 2000, skewed, PERIOD } },
		/* Another rate, and then a run that is twice as long. */
		{ { 100, 100, constant, 40 * PERIOD },
		    { 100, 4000, constant, PERIOD } },
		{ { 100, 1000, constant, PERIOD },
		    { 100, 2000, constant, PERIOD } },
		{ { 20, 500, constant, PERIOD }, { 20, 500, constant, PERIOD },
		    NOISE_WAITS },
		{ { 20, 500, exponential, PERIOD },
		    { 20, 500, exponential, PERIOD }, NOISE_WAITS },
		{ { 100, 500, skewed, PERIOD }, { 100, 500, skewed, PERIOD },
		    NOISE_WAITS },
	};

	for (size_t i = 0; i < 2 * nitems(cases); i++)
		assert_in_range(
		    compare(&cases[i / 2].before, &cases[i / 2].after,
			cases[i / 2].model, i % 2)
			.false_alarms,
		    0, 14);
}

static void
a_change_is_found_and_moves_no_other_function(void **state)
{
	const struct simulated_program before = { 1000, 5000, constant,
		PERIOD };
	const struct simulated_program waits = { 20, 500, exponential, PERIOD };
	struct simulated_program after = before;
	struct verdict_counts counts;

	for (after.changed = 0; after.changed < 4; after.changed += 3) {
		after.more = 2;
		counts = compare(&before, &after, NOISE_SAMPLES, false);
		assert_in_range(counts.found, 195, 200);
		assert_in_range(counts.false_alarms, 0, 14);
	}
	after = waits;
	after.factor = 4;
	counts = compare(&waits, &after, NOISE_WAITS, false);
	assert_in_range(counts.found, 190, 200);
	assert_in_range(counts.false_alarms, 0, 14);
}

static struct tally
equal_waits(uint64_t count, uint64_t each)
{
	return (struct tally) { count, count * each,
		(double)(count * each * each) };
}

static void
steady_waits_need_few_to_differ_but_one_is_too_few(void **state)
{
	struct noise_rule rule = { NOISE_WAITS, equal_waits(10, 100),
		equal_waits(10, 200), noise_critical(1) };

	assert_int_equal(noise_judge(&rule, &rule.before, &rule.after).verdict,
	    TALLY_WITH_WHOLE);
	rule.before = equal_waits(1, 100);
	rule.after = equal_waits(1, 200);
	assert_int_equal(
	    noise_judge(&rule, &rule.before, &rule.after).verdict, TALLY_NOISE);
	assert_true(fabs(rule.critical - 1.959964) < 1e-6);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(margins_hold_95_times_in_100),
		cmocka_unit_test(like_runs_differ_at_most_one_time_in_20),
		cmocka_unit_test(a_change_is_found_and_moves_no_other_function),
		cmocka_unit_test(
		    steady_waits_need_few_to_differ_but_one_is_too_few),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
