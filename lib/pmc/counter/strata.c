#include "pmc/counter/strata.h"

#include <math.h>

#include "base/macros.h"

/*
 * A lasting change of rate is wrong only by where in its stratum it fell. One
 * that turns straight back may be a burst that lay wholly in the time slice.
 * For pure noise the two add up to its variance.
 */
#define STEP_SHARE 0.15
#define SPIKE_SHARE 0.62
/* Standard errors. Bursts that no time slice saw can only raise the truth. */
#define BELOW 1.9
#define ABOVE 2.25
/* Where a few bursts make the variance, there may be one more: this much of
 * one. */
#define BURST_SHARE 0.45
/*
 * A target runs faster in a long time slice, being interrupted less. So
 * weighing the strata lowers even a steady count, by up to about this share.
 */
#define INTERFERENCE 0.03
/* With none seen, fewer than this many were to be expected, at 95%. */
#define UNSEEN 3.0

enum { STRATA_MIN = 8 };

static struct pmci_raw_count
between(const struct pmci_raw_count *from, const struct pmci_raw_count *to)
{
	const uint64_t running = to->running - from->running;

	return (struct pmci_raw_count) { to->raw - from->raw,
		max_u64(to->enabled - from->enabled, running), running };
}

static double
waited_ns(const struct pmci_raw_count *counts)
{
	return (double)(counts->enabled - counts->running);
}

/* Pooled, so that a time slice in which the target barely ran says little. */
static double
rate_of_both(const struct pmci_raw_count *a, const struct pmci_raw_count *b)
{
	return ((double)a->raw + (double)b->raw) /
	    ((double)a->running + (double)b->running);
}

/* Turns a change of rate between two strata into the count that it puts in
 * doubt. */
static double
step_weight(const struct pmci_raw_count *a, const struct pmci_raw_count *b)
{
	const double enabled = (double)a->enabled + (double)b->enabled;
	const double running = (double)a->running + (double)b->running;

	return sqrt(enabled * (enabled - running) * (double)a->running *
		   (double)b->running) /
	    running;
}

bool
pmci_strata_add_counts(struct pmci_strata *strata,
    const struct pmci_raw_count *now, double gap_share)
{
	const struct pmci_raw_count latest = between(&strata->seen, now);
	const struct pmci_raw_count stratum = between(&strata->closed, now);
	const struct pmci_raw_count *last = &strata->last;
	double rate, step;

	strata->seen = *now;
	strata->gap_ns += gap_share * (double)latest.enabled;
	if (stratum.running == 0 || latest.running == latest.enabled)
		return false;
	rate = (double)stratum.raw / (double)stratum.running;
	step = (rate - strata->rate) *
	    step_weight(strata->count > 0 ? last : &stratum, &stratum);
	strata->unseen += rate_of_both(last, &stratum) *
	    (waited_ns(last) + waited_ns(&stratum)) / 2;
	strata->variance += STEP_SHARE * step * step +
	    SPIKE_SHARE * fmax(0, -step * strata->step);
	strata->squares += step * step;
	strata->fourth_powers += step * step * step * step;
	strata->count++;
	strata->closed = *now;
	strata->last = stratum;
	strata->rate = rate;
	strata->step = step;
	return true;
}

void
pmci_strata_restart(
    struct pmci_strata *strata, const struct pmci_raw_count *now)
{
	*strata = (struct pmci_strata) {
		.seen = *now, .closed = *now, .rate = strata->rate
	};
}

static uint64_t
saturate(double value)
{
	if (value <= 0)
		return 0;
	return value >= 0x1p64 ? UINT64_MAX : (uint64_t)value;
}

/* Keeps as much of a change to a value as interference does not explain. */
static double
shrink(double change, double value)
{
	const double doubt = INTERFERENCE * value;

	return change == 0 ?
	    0 :
	    change * change * change / (change * change + doubt * doubt);
}

struct pmci_standard_error
pmci_strata_estimate(const struct pmci_strata *strata,
    const struct pmci_raw_count *now, struct pmc_reading *reading)
{
	const struct pmci_raw_count open = between(&strata->closed, now);
	const double enabled = (double)reading->enabled_ns;
	const double plain = (double)reading->value;
	struct pmci_standard_error error = { 0 };
	double value, gaps, total, burst;

	if (reading->status != PMC_STATUS_SCALED ||
	    (reading->flags & PMC_READING_OVERFLOW) != 0 ||
	    strata->count < STRATA_MIN ||
	    open.enabled > reading->enabled_ns / 2)
		return error;
	value = (double)reading->raw + strata->unseen +
	    rate_of_both(&strata->last, &open) *
		(waited_ns(&strata->last) / 2 + waited_ns(&open));
	error.uneven = value - plain;
	value = plain + shrink(value - plain, plain);
	/*
	 * Between time slices the target is being interrupted, and does
	 * anything from none to all of its usual work. So half is taken off,
	 * and the bounds reach both ends. Less than no time between them is a
	 * difference of clocks, and is put right in full: before Linux 6.2,
	 * hardware events' times take in more of each context switch than the
	 * enabled time does.
	 */
	gaps = value * strata->gap_ns / enabled;
	value =
	    fmax(value - (gaps > 0 ? gaps / 2 : gaps), (double)reading->raw);
	error.gaps = fabs(gaps) / 4;
	error.strata = sqrt(strata->variance) *
	    (1 + 2 / (double)strata->count) * enabled /
	    (enabled - (double)open.enabled);
	total = pmci_standard_error_total(&error);
	burst = strata->squares > 0 ?
	    sqrt(strata->fourth_powers / strata->squares) :
	    0;
	reading->value = max_u64(saturate(value + 0.5), reading->raw);
	reading->low = max_u64(saturate(value - BELOW * total), reading->raw);
	reading->high = max_u64(reading->value,
	    saturate(ceil(value + ABOVE * total + BURST_SHARE * burst +
		UNSEEN / reading->share)));
	reading->flags |= PMC_READING_BOUNDED;
	return error;
}
