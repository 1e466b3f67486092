/*
 * How far a share of the samples can be trusted, and whether two recordings
 * differ by more than noise. The page's script has a copy of both rules.
 */
#ifndef ANALYSIS_VIEW_SAMPLING_ERROR_H
#define ANALYSIS_VIEW_SAMPLING_ERROR_H

#include "analysis/view/series.h"

/* Some of the samples of one series. */
struct tally {
	uint64_t samples, amount;
	double squares; /* the sum of each sample's amount squared */
};

/* The amount is the samples' weight if `weighed', and otherwise their number.
 */
static inline struct tally
tally_of_entry(const struct profile_entry *entry, bool weighed)
{
	return (struct tally) { entry->samples,
		weighed ? entry->weight : entry->samples,
		weighed ? entry->squares : (double)entry->samples };
}

static inline void
tally_add(struct tally *sum, const struct tally *more)
{
	sum->samples += more->samples;
	sum->amount += min_u64(more->amount, UINT64_MAX - sum->amount);
	sum->squares += more->squares;
}

/* As fractions of the whole. The interval is at 95%. */
struct share {
	double value, low, high;
};

/* False where every wait, event or instruction was recorded. */
bool series_has_sampling_error(
    const struct series *series, const struct profile_quality *quality);
/* For a share `p' that is known as well as from so many equal samples. */
struct share share_interval(double p, double samples);
/* Without `sampled', the interval is the value alone. */
struct share share_estimate(
    const struct tally *part, const struct tally *whole, bool sampled);
/* The farther end of the interval, for writing after a plus-minus sign. */
double share_margin(const struct share *share);

/* How many samples of equal weight would estimate its amount as well. */
double tally_effective_samples(const struct tally *tally);
/*
 * The 95% interval of the number of events that the samples stand for.
 * `heaviest' is the most that one sample of the series can weigh.
 */
void amount_interval(
    const struct tally *tally, uint64_t heaviest, double *low, double *high);

/* How the tallies of two runs of one program come to differ. */
enum noise_model {
	NOISE_SAMPLES, /* by where the samples fell */
	NOISE_WAITS,   /* by the number and lengths of the waits */
	NOISE_NONE     /* a trace's counts do not */
};

enum noise_model series_noise_model(const struct series *series);

struct noise_rule {
	enum noise_model model;
	struct tally before, after; /* all of each run, in one unit */
	double critical;            /* from noise_critical() */
	bool by_shares; /* the runs' lengths are to make no difference */
};

/* Whether the pair has samples enough to count among the comparisons. */
static inline bool
noise_can_be_exceeded(const struct tally *before, const struct tally *after)
{
	return before->samples + after->samples >= 4;
}

/*
 * The standard deviations that noise exceeds in any of so many comparisons only
 * one time in twenty.
 */
double noise_critical(size_t comparisons);

enum tally_verdict {
	TALLY_NOISE,
	/* Its amount changed but not its share: a longer run, a slower CPU. */
	TALLY_WITH_WHOLE,
	TALLY_GREW,
	TALLY_SHRANK
};

/* With `by_shares', `before' is first scaled to the length of the later run. */
struct tally_change {
	enum tally_verdict verdict;
	double difference; /* in the tallies' unit */
	double margin;     /* the greatest difference that would be noise */
};

struct tally_change noise_judge(const struct noise_rule *rule,
    const struct tally *before, const struct tally *after);

#endif
