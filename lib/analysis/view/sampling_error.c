#include "analysis/view/sampling_error.h"

#include <math.h>

#define NORMAL_95 1.959963984540054
#define FALSE_ALARMS 0.05
/*
 * Caches, frequency and neighbours move a function's cost from run to run by an
 * amount that more samples do not shrink. One pair of runs cannot measure it,
 * so this fraction of each amount is allowed as its standard deviation.
 */
#define RUN_TO_RUN 0.02

/* A tally that can be scaled and subtracted. */
struct moments {
	double count, sum, squares;
};

static struct moments
moments_of(const struct tally *tally, double scale)
{
	const double sum = scale * (double)tally->amount;

	return (struct moments) { (double)tally->samples, sum,
		scale * scale * tally->squares };
}

/* Rounding must not take the squares below those of equal weights. */
static struct moments
rest_of(struct moments whole, struct moments part)
{
	const double count = whole.count - part.count;
	const double sum = fmax(whole.sum - part.sum, 0);

	return (struct moments) { count, sum,
		count > 0 ?
		    fmax(whole.squares - part.squares, sum * sum / count) :
		    0 };
}

bool
series_has_sampling_error(
    const struct series *series, const struct profile_quality *quality)
{
	return !event_is_weighed(series->event) &&
	    (series->event->frequency != 0 || series->event->period != 1 ||
		series->max_weight > 1 || quality->lost != 0 ||
		quality->throttled != 0);
}

/*
 * How many samples of equal weight would estimate the share as well: by the
 * variance of a ratio, but no more than Kish's effective size of the whole,
 * since a small part may by chance have had only light samples.
 */
static double
effective_samples(struct moments part, struct moments whole)
{
	const double p = part.sum / whole.sum;
	const double squares = (1 - p) * (1 - p) * part.squares +
	    p * p * rest_of(whole, part).squares;
	const double kish = whole.sum * whole.sum / whole.squares;

	return squares > 0 ?
	    fmin(kish, p * (1 - p) * whole.sum * whole.sum / squares) :
	    kish;
}

/* Wilson's interval, which holds for few samples and near 0 and 1 too. */
struct share
share_interval(double p, double samples)
{
	const double k = NORMAL_95 * NORMAL_95 / samples;
	const double centre = (p + k / 2) / (1 + k);
	const double half = sqrt(k * p * (1 - p) + k * k / 4) / (1 + k);

	return (struct share) { p, p > 0 ? fmax(centre - half, 0) : 0,
		p < 1 ? fmin(centre + half, 1) : 1 };
}

struct share
share_estimate(
    const struct tally *part, const struct tally *whole, bool sampled)
{
	double p;

	if (whole->amount == 0)
		return (struct share) { 0, 0, sampled ? 1 : 0 };
	p = (double)part->amount / (double)whole->amount;
	if (!sampled)
		return (struct share) { p, p, p };
	return share_interval(
	    p, effective_samples(moments_of(part, 1), moments_of(whole, 1)));
}

double
share_margin(const struct share *share)
{
	return fmax(share->high - share->value, share->value - share->low);
}

/* Kish's effective size, without the error of its rounding. */
double
tally_effective_samples(const struct tally *tally)
{
	const double sum = (double)tally->amount;

	return tally->squares > 0 ? sum * sum / tally->squares + 1e-6 : 0;
}

/* By Wilson and Hilferty's approximation; `z' is the normal's quantile. */
static double
gamma_quantile(double mean, double variance, double z)
{
	const double c = variance / (9 * mean * mean);

	return mean * pow(fmax(1 - c + z * sqrt(c), 0), 3);
}

/*
 * Fay and Feuer's interval for a weighted sum of Poisson counts. Its upper end
 * allows for one more sample, of the heaviest kind, that just failed to fall.
 */
void
amount_interval(
    const struct tally *tally, uint64_t heaviest, double *low, double *high)
{
	const double sum = (double)tally->amount, more = (double)heaviest;

	*low = sum > 0 ? gamma_quantile(sum, tally->squares, -NORMAL_95) : 0;
	*high =
	    gamma_quantile(sum + more, tally->squares + more * more, NORMAL_95);
}

enum noise_model
series_noise_model(const struct series *series)
{
	if ((series->event->flags & PMC_DECLARED_OFF_CPU) != 0)
		return NOISE_WAITS;
	return event_is_weighed(series->event) ? NOISE_NONE : NOISE_SAMPLES;
}

/* Bonferroni's correction, by bisection on the normal distribution's tails. */
double
noise_critical(size_t comparisons)
{
	const double each = FALSE_ALARMS / (double)max_u64(comparisons, 1);
	double low = 0, high = 10;

	while (high - low > 1e-9) {
		const double middle = (low + high) / 2;

		if (erfc(middle / M_SQRT2) > each)
			low = middle;
		else
			high = middle;
	}
	return high;
}

/* The weight of the sample that a unit of the amount is likely to be in. */
static double
typical_weight(struct moments part, struct moments whole)
{
	if (part.sum > 0)
		return part.squares / part.sum;
	return whole.sum > 0 ? whole.squares / whole.sum : 0;
}

/*
 * Samples fall as a Poisson process, so a sum's variance is its squares. Where
 * the rates differ, the coarser run may have no sample to show its variance by;
 * it then follows from the amount that both runs would have if they were alike.
 */
static double
variance_of_samples(struct moments a, struct moments b, struct moments all_a,
    struct moments all_b)
{
	return fmax(a.squares + b.squares,
	    a.sum * typical_weight(b, all_b) +
		b.sum * typical_weight(a, all_a));
}

/* One more mean wait is added, since a few waits say little of their spread. */
static double
spread_of_waits(struct moments m)
{
	const double mean = m.count > 0 ? m.sum / m.count : 0;

	return fmax(m.squares - mean * m.sum, 0) + mean * mean;
}

/*
 * Waits are measured, not sampled. Their lengths vary as they are seen to.
 * Their number may vary as a Poisson count, but adds no more than it did
 * differ.
 */
static double
variance_of_waits(struct moments a, struct moments b)
{
	const double count = a.count + b.count, more = b.count - a.count;
	const double mean = count > 0 ? (a.sum + b.sum) / count : 0;

	return spread_of_waits(a) + spread_of_waits(b) +
	    mean * mean * fmin(count, more * more);
}

/* Of b.sum - a.sum, where `a' has been multiplied by `scale'. */
static double
variance_of_difference(const struct noise_rule *rule, struct moments a,
    struct moments b, double scale)
{
	if (rule->model == NOISE_NONE)
		return 0;
	return RUN_TO_RUN * RUN_TO_RUN * (a.sum * a.sum + b.sum * b.sum) +
	    (rule->model == NOISE_WAITS ?
		    variance_of_waits(a, b) :
		    variance_of_samples(a, b, moments_of(&rule->before, scale),
			moments_of(&rule->after, 1)));
}

static struct tally_change
change_of(const struct noise_rule *rule, double difference, double variance)
{
	struct tally_change change = { TALLY_NOISE, difference,
		rule->critical * sqrt(variance) };

	/* Amounts are whole numbers, so less than a half is only rounding. */
	if (fabs(difference) > fmax(change.margin, 0.5))
		change.verdict = difference > 0 ? TALLY_GREW : TALLY_SHRANK;
	return change;
}

static struct tally_change
change_in_amount(const struct noise_rule *rule, const struct tally *before,
    const struct tally *after)
{
	const struct moments a = moments_of(before, 1),
			     b = moments_of(after, 1);

	return change_of(
	    rule, b.sum - a.sum, variance_of_difference(rule, a, b, 1));
}

/* A share moves with the noise in its part, and with that in the rest. */
static struct tally_change
change_in_share(const struct noise_rule *rule, const struct tally *before,
    const struct tally *after)
{
	const struct moments all = moments_of(&rule->after, 1);
	const double scale = all.sum / (double)rule->before.amount;
	const struct moments a = moments_of(before, scale);
	const struct moments b = moments_of(after, 1);
	const double p = (a.sum + b.sum) / (2 * all.sum);

	return change_of(rule, b.sum - a.sum,
	    (1 - p) * (1 - p) * variance_of_difference(rule, a, b, scale) +
		p * p *
		    variance_of_difference(rule,
			rest_of(moments_of(&rule->before, scale), a),
			rest_of(all, b), scale));
}

/*
 * By shares alone, one function's growth would make all the others shrink. By
 * amounts alone, a slower machine would make them all grow. So both must agree.
 */
struct tally_change
noise_judge(const struct noise_rule *rule, const struct tally *before,
    const struct tally *after)
{
	const bool has_shares =
	    rule->before.amount != 0 && rule->after.amount != 0;
	struct tally_change change;

	if (rule->by_shares && has_shares)
		return change_in_share(rule, before, after);
	change = change_in_amount(rule, before, after);
	if (change.verdict != TALLY_NOISE && rule->model != NOISE_NONE &&
	    has_shares &&
	    change_in_share(rule, before, after).verdict != change.verdict)
		change.verdict = TALLY_WITH_WHOLE;
	return change;
}
