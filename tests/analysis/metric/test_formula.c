/* Formulas parse as perf's do, and their intervals follow from the inputs'. */
#include <math.h>
#include <stdio.h>

#include "analysis/metric/built_in.h"
#include "analysis/metric/evaluate.h"
#include "analysis/util/failure.h"
#include "support/check.h"

static bool
is_event(void *arg, const char *spec)
{
	return strstr(" a b c page-faults cpu/x,cmask=1/k ", spec) != NULL &&
	    strcmp(spec, "page") != 0;
}

static double
literal(void *arg, const char *name)
{
	return strcmp(name, "smt_on") == 0 ? 1 : NAN;
}

static const struct metric_machine machine = { .cpuid = "0x00000000410fd492",
	.is_event = is_event,
	.has_event = is_event,
	.literal = literal };

/* Compiles the last metric of an argument of -M. */
static int
compile(struct metric *metric, const char *argument)
{
	struct metric_table table = { 0 };
	struct metric_choice choice = { 0 };
	int rc = metric_table_choose(&table, argument, &choice);

	*metric = (struct metric) { 0 };
	if (rc == 0) {
		const struct metric_row *row = &table.rows[table.count - 1];

		rc =
		    metric_compile(metric, &table, row, row->formula, &machine);
	}
	free(choice.rows);
	metric_table_free(&table);
	return rc;
}

static double
correlation(void *r, size_t a, size_t b)
{
	return *(double *)r;
}

/* The values are those of a, b and c. */
static struct metric_value
evaluate(const char *formula, const struct metric_value *values, double r)
{
	struct metric_value inputs[3], result;
	struct metric metric;
	char argument[FORMULA_LENGTH_MAX + 8];

	snprintf(argument, sizeof(argument), "m=%s", formula);
	if (compile(&metric, argument) < 0)
		fail_msg("%s: %s", formula, failure_text());
	for (size_t i = 0; i < metric.ninputs; i++)
		inputs[i] = values[metric.inputs[i].spec[0] - 'a'];
	assert_int_equal(
	    metric_evaluate(&metric, inputs, correlation, &r, &result), 0);
	if (metric.missing != NULL)
		result.reason = NULL;
	metric_free(&metric);
	return result;
}

static const struct metric_value exact[] = { { .value = 6 }, { .value = 3 },
	{ .value = 0 } };

static void
operators_bind_as_in_perf(void **state)
{
	static const struct {
		const char *formula;
		double value;
	} cases[] = { { "1+2*3", 7 }, { "a-b-1", 2 }, { "a/b/2", 1 },
		{ "-a*-b", 18 }, { "7.9%4", 3 }, { "1|0&0", 1 }, { "1^1&0", 1 },
		{ "1|1^1", 1 }, { "2&4", 1 }, { "a>b+4", 0 }, { "b<a&a<7", 1 },
		{ "min(a,b)+max(a, b)", 9 }, { "d_ratio(a,c)", 0 },
		{ ".5e1+1.+2e-1", 6.2 }, { "1 if c else 2 if b else 3", 2 },
		{ "max(a if c else b, 1)", 3 }, { "a if #SMT_on else b", 6 },
		{ "has_event(a) + has_event(zz)", 1 },
		{ "strcmp_cpuid_str(0x410fd490)", 1 },
		{ "strcmp_cpuid_str(0x410fd493)", 0 },
		{ "a/c if c > 0 else 5", 5 } };

	for (size_t i = 0; i < nitems(cases); i++) {
		const struct metric_value v =
		    evaluate(cases[i].formula, exact, NAN);

		if (v.status != METRIC_EXACT ||
		    fabs(v.value - cases[i].value) > 1e-12 || v.low != v.high)
			fail_msg("%s gives %g", cases[i].formula, v.value);
	}
}

static void
names_become_specifiers(void **state)
{
	static const char *const cases[][2] = { { "m=page\\-faults",
						    "page-faults" },
		{ "m=page-faults-1", "page-faults" },
		{ "m=cpu@x\\,cmask\\=1@k", "cpu/x,cmask=1/k" },
		{ "m=a if #smt_on else b", "a" },
		{ "n = b, m = n + 0 * n", "b" }, { "a=a*2", "a" } };
	struct metric metric;

	for (size_t i = 0; i < nitems(cases); i++) {
		assert_int_equal(compile(&metric, cases[i][0]), 0);
		assert_int_equal(metric.ninputs, 1);
		for (size_t j = 0; j < metric.ninputs; j++)
			assert_string_equal(metric.inputs[j].spec, cases[i][1]);
		metric_free(&metric);
	}
}

static void
assert_refused(const char *argument, const char *where, const char *why)
{
	struct metric metric;

	if (compile(&metric, argument) == 0 ||
	    strstr(failure_text(), where) == NULL ||
	    strstr(failure_text(), why) == NULL)
		fail_msg("%.80s: %s", argument, failure_text());
	metric_free(&metric);
}

static void
a_bad_formula_gets_its_position_and_cause(void **state)
{
	static const char *const cases[][3] = {
		{ "m=", "column 1 (the end)", "a number, a name" },
		{ "m=a >= b", "column 4", "only comparisons" },
		{ "m=(a + b", "column 7", "\")\"" },
		{ "m=a + b)", "column 6", "never opened" },
		{ "m=a b", "column 3", "an operator" },
		{ "m=a $ b", "column 3", "no meaning" },
		{ "m=a if b", "column 7", "else" },
		{ "m=1 + sqrt(a)", "column 5", "no such function" },
		{ "m=min(a)", "column 6", "second argument" },
		{ "m=a / zz", "column 5", "no such event" },
		{ "m=msr/tsc/ / a", "column 10", "@ for /" },
		{ "m=#nope", "column 2", "no such literal" },
		{ "m=1e999", "column 1", "too large" },
		{ "n=m,m=1+n", "for n, at column 1", "itself" },
		{ "m=1,m=2", "m", "twice" }, { "a b=1", "a b", "cannot name" }
	};

	for (size_t i = 0; i < nitems(cases); i++)
		assert_refused(cases[i][0], cases[i][1], cases[i][2]);
}

static void
the_limits_are_as_stated(void **state)
{
	char text[FORMULA_LENGTH_MAX + 8] = "m=";
	char *const formula = text + 2;

	for (size_t i = 0; i < FORMULA_LENGTH_MAX; i++)
		formula[i] = "a+"[i % 2];
	formula[FORMULA_LENGTH_MAX - 1] = '\0';
	assert_true(evaluate(formula, exact, NAN).value == 6 * 2048);
	strcat(formula, "+a");
	assert_refused(text, "column 4097", "longer than 4096");
	for (size_t depth = 64; depth <= 65; depth++) {
		memset(formula, '(', depth);
		formula[depth] = 'a';
		memset(formula + depth + 1, ')', depth);
		formula[2 * depth + 1] = '\0';
		if (depth == 64)
			assert_true(evaluate(formula, exact, NAN).value == 6);
	}
	assert_refused(text, "column 66", "more than 64 deep");
}

static void
a_missing_input_gives_no_value(void **state)
{
	const struct metric_value values[] = { { .value = 6 },
		{ METRIC_NOT_COUNTED, .reason = "no turn" }, { .value = 0 } };
	static const char *const formulas[] = { "a + 0 * b", "d_ratio(a, b)",
		"max(b, 0)", "1 if b else 2", "a & b" };

	for (size_t i = 0; i < nitems(formulas); i++) {
		const struct metric_value v =
		    evaluate(formulas[i], values, NAN);

		assert_int_equal(v.status, METRIC_NOT_COUNTED);
		assert_true(isnan(v.value));
		assert_string_equal(v.reason, "no turn");
	}
	assert_true(evaluate("a if c < 1 else b", values, NAN).value == 6);
	assert_int_equal(
	    evaluate("a / c", values, NAN).status, METRIC_UNDEFINED);
	assert_int_equal(
	    evaluate("a * #slots", values, NAN).status, METRIC_UNAVAILABLE);
}

static void
errors_that_move_together_cancel_in_a_ratio(void **state)
{
	struct metric_value values[] = { { METRIC_SCALED, 200, 180, 220,
					     .turns = 1 },
		{ METRIC_SCALED, 100, 90, 110, .turns = 1 },
		{ METRIC_SCALED, 1, 0, 4, .turns = 2 } };
	struct metric_value v = evaluate("a / b", values, 1);

	assert_float_equal(v.low, 2, 1e-6);
	assert_float_equal(v.high, 2, 1e-6);
	v = evaluate("a + b", values, 0);
	assert_float_equal(v.high, 300 + sqrt(500), 1e-4);
	assert_true(isnan(evaluate("a / c", values, 1).low));
	v = evaluate("max(b - 105, 0)", values, 1);
	assert_true(v.value == 0 && v.low == 0 && v.high == 5);
	values[1].turns = 3;
	v = evaluate("a / b", values, 1);
	assert_float_equal(v.low, 180.0 / 110, 1e-6);
	assert_float_equal(v.high, 220.0 / 90, 1e-6);
}

static double
uniform(unsigned *seed)
{
	return rand_r(seed) / (double)RAND_MAX;
}

static char *
random_formula(char *out, unsigned *seed, int depth)
{
	static const char *const forms[] = { "(_+_)", "(_-_)", "(_*_)", "(_/_)",
		"min(_,_)", "max(_,_)", "(_ if _>_ else _)", "(_<_|_>_)",
		"d_ratio(_,_)", "-_" };
	const char *form = forms[(size_t)rand_r(seed) % nitems(forms)];

	if (depth == 0 || rand_r(seed) % 5 == 0)
		form =
		    (const char *[]) { "a", "b", "c", "2" }[rand_r(seed) % 4];
	for (; *form != '\0'; form++)
		if (*form == '_' && form[1] != 'r')
			out = random_formula(out, seed, depth - 1);
		else
			*out++ = *form;
	*out = '\0';
	return out;
}

/* a and b have correlated errors, so range over an ellipse; c is on its own. */
static void
an_interval_holds_all_that_its_inputs_allow(void **state)
{
	unsigned seed = 17;
	size_t checked = 0;

	for (int trial = 0; trial < 600; trial++) {
		const double r = 2 * uniform(&seed) - 1;
		struct metric_value values[3], truth[3] = { { 0 } }, v;
		char formula[2048];

		random_formula(formula, &seed, 3);
		for (unsigned i = 0; i < 3; i++) {
			const double x = 1 + 3 * uniform(&seed);
			const double half = 0.4 * x * uniform(&seed);

			values[i] = (struct metric_value) { METRIC_SCALED, x,
				x - half, x + half, .turns = 1 + i / 2 };
		}
		v = evaluate(formula, values, r);
		for (int point = 0; point < 10 && !isnan(v.low); point++) {
			const double angle = 2 * M_PI * uniform(&seed);
			const double away[] = { cos(angle),
				r * cos(angle) + sqrt(1 - r * r) * sin(angle),
				point % 2 ? 1 : -1 };
			double t;

			for (size_t i = 0; i < 3; i++)
				truth[i].value = values[i].value +
				    away[i] *
					(values[i].high - values[i].value);
			t = evaluate(formula, truth, NAN).value;
			if (t < v.low - 1e-9 * (1 + fabs(t)) ||
			    t > v.high + 1e-9 * (1 + fabs(t)))
				fail_msg("%s is %g, outside %g to %g", formula,
				    t, v.low, v.high);
			checked++;
		}
	}
	assert_true(checked > 3000);
}

static void
events_are_known_by_their_other_names(void **state)
{
	assert_true(metric_event_is("INST_RETIRED.ANY:u", "instructions"));
	assert_true(metric_event_is("cycles,usr", "cpu-cycles"));
	assert_false(metric_event_is("cycles,cmask=2", "cpu-cycles"));
	assert_false(metric_event_is("branches", "branch-misses"));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_bind_as_in_perf),
		cmocka_unit_test(names_become_specifiers),
		cmocka_unit_test(a_bad_formula_gets_its_position_and_cause),
		cmocka_unit_test(the_limits_are_as_stated),
		cmocka_unit_test(a_missing_input_gives_no_value),
		cmocka_unit_test(errors_that_move_together_cancel_in_a_ratio),
		cmocka_unit_test(an_interval_holds_all_that_its_inputs_allow),
		cmocka_unit_test(events_are_known_by_their_other_names),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
