#include "common/repeat/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NORMAL_95 1.959963984540054
/* An outlier is this many robust deviations, and this share, off the median. */
#define OUTLIER_SCORE 3.5
#define OUTLIER_SHARE 0.01
#define DEVIATIONS_PER_MAD 1.4826
#define ALPHA_EARLY_LOOKS 0.01
#define ALPHA_LAST_LOOK 0.03
#define FIRST_LOOK 5

/* P(|T| < sqrt(degrees) tan(angle)), which is a finite series. */
static double
t_probability(size_t degrees, double angle)
{
	const bool odd = degrees % 2 == 1;
	const double cosine = cos(angle);
	double term = odd ? cosine : 1, sum = 0;

	for (size_t k = odd ? 3 : 2; k <= degrees; k += 2) {
		sum += term;
		term *= cosine * cosine * (double)(k - 1) / (double)k;
	}
	return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

static double
t_quantile(size_t degrees, double alpha)
{
	double low = 0, high = M_PI_2;

	while (high - low > 1e-10) {
		const double middle = (low + high) / 2;

		if (t_probability(degrees, middle) < 1 - alpha)
			low = middle;
		else
			high = middle;
	}
	return sqrt((double)degrees) * tan(high);
}

double
statistics_t95(size_t degrees)
{
	return t_quantile(degrees, ALPHA_ONE_LOOK);
}

double
statistics_variance(double low, double high)
{
	return pow((high - low) / 2 / NORMAL_95, 2);
}

static double
mean_of(const struct run_values *s)
{
	double sum = 0;

	for (size_t i = 0; i < s->count; i++)
		sum += s->values[i] - s->values[0];
	return s->values[0] + sum / (double)s->count;
}

static double
covariance(const struct run_values *a, const struct run_values *b)
{
	const double mean_a = mean_of(a), mean_b = mean_of(b);
	double sum = 0;

	for (size_t i = 0; i < a->count; i++)
		sum += (a->values[i] - mean_a) * (b->values[i] - mean_b);
	return a->count > 1 ? sum / (double)(a->count - 1) : NAN;
}

/*
 * The runs' spread shows only the part of multiplexing error that differs
 * between them, so the whole of it is added.
 */
static double
variance_of_mean(const struct run_values *s)
{
	const double n = (double)s->count;

	return (covariance(s, s) + s->error / n) / n;
}

static int
compare_doubles(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

static double
sort_for_median(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

bool
statistics_spread(const struct run_values *series, struct spread *spread)
{
	const size_t n = series->count;
	const double margin = n > 1 ?
	    statistics_t95(n - 1) * sqrt(variance_of_mean(series)) :
	    NAN;
	double *sorted = reallocarray(NULL, n, sizeof(*sorted)), limit;

	if (sorted == NULL)
		return false;
	memcpy(sorted, series->values, n * sizeof(*sorted));
	*spread = (struct spread) { .mean = mean_of(series),
		.deviation = sqrt(covariance(series, series)),
		.median = sort_for_median(sorted, n) };
	spread->low = spread->mean < margin ? 0 : spread->mean - margin;
	spread->high = spread->mean + margin;
	spread->least = sorted[0];
	spread->most = sorted[n - 1];

	for (size_t i = 0; i < n; i++)
		sorted[i] = fabs(sorted[i] - spread->median);
	limit = fmax(OUTLIER_SHARE * spread->median,
	    OUTLIER_SCORE *
		fmax(DEVIATIONS_PER_MAD * sort_for_median(sorted, n),
		    series->step));
	for (size_t i = 0; i < n; i++)
		spread->outliers += sorted[i] > limit;
	free(sorted);
	return true;
}

/* Rounding to whole events has a variance, though a few runs may not show it.
 */
static double
variance_with_rounding(const struct run_values *s)
{
	return variance_of_mean(s) + s->step * s->step / 12 / (double)s->count;
}

/* Welch and Satterthwaite's, rounded down. */
static size_t
unpaired_degrees(const struct run_values *a, const struct run_values *b)
{
	const double x = variance_with_rounding(a),
		     y = variance_with_rounding(b);

	return (size_t)fmax(1,
	    (x + y) * (x + y) /
		(x * x / (double)(a->count - 1) +
		    y * y / (double)(b->count - 1)));
}

/*
 * A paired t interval for the difference: pairing cancels the machine's drift.
 * The percentage has Fieller's interval, which allows for the error of the
 * baseline, and leaves out 0 exactly when the other does.
 */
struct change
statistics_change_by(const struct run_values *before,
    const struct run_values *after, struct test_design design)
{
	const double t = t_quantile(
	    design.paired ? before->count - 1 : unpaired_degrees(before, after),
	    design.alpha);
	const double t2 = t * t;
	const double base = mean_of(before), d = mean_of(after) - base;
	const double shared = design.paired ?
	    covariance(before, after) / (double)before->count :
	    0;
	const double var_base = variance_with_rounding(before);
	const double var_d =
	    fmax(0, var_base + variance_with_rounding(after) - 2 * shared);
	const double a = base * base - t2 * var_base;
	const double b = base * d - t2 * (shared - var_base);
	const double root = sqrt(fmax(0, b * b - a * (d * d - t2 * var_d)));
	struct change change = { .difference = d,
		.low = d - t * sqrt(var_d),
		.high = d + t * sqrt(var_d),
		.percent = base > 0 ? 100 * d / base : NAN,
		.percent_low = a > 0 ? fmax(-100, 100 * (b - root) / a) : NAN,
		.percent_high = a > 0 ? 100 * (b + root) / a : NAN };

	if (change.low > 0)
		change.verdict = VERDICT_INCREASE;
	else if (change.high < 0)
		change.verdict = VERDICT_DECREASE;
	return change;
}

struct change
statistics_change(
    const struct run_values *before, const struct run_values *after)
{
	return statistics_change_by(
	    before, after, (struct test_design) { ALPHA_ONE_LOOK, true });
}

/*
 * The chances of error at all looks add up to 4%, so whichever look ends the
 * runs, its interval holds at 95%, with room for runs that are far from normal.
 */
double
statistics_look_alpha(size_t round, size_t most)
{
	size_t looks = 0;
	bool due = false;

	if (round >= most)
		return ALPHA_LAST_LOOK;
	for (size_t at = FIRST_LOOK; at < most; at += at / 2) {
		looks++;
		due |= at == round;
	}
	return due ? ALPHA_EARLY_LOOKS / (double)looks : 0;
}

bool
statistics_exceeds(const struct change *change, double percent)
{
	if (change->verdict != VERDICT_INCREASE)
		return false;
	if (!isnan(change->percent_low))
		return change->percent_low > percent;
	/* The baseline cannot be told from 0. */
	return isnan(change->percent) ||
	    change->percent * change->low / change->difference > percent;
}
