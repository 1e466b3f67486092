/* docs/estimates.md explains the method. */
#include "pmc/counter/estimate.h"

#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "base/macros.h"
#include "base/sized_struct.h"

/*
 * A lasting change of rate is wrong only by where in its stratum it fell, which
 * gives about a twelfth of its square. One that turns straight back may be a
 * burst that lay wholly in the time slice. For pure noise the two add up to its
 * variance.
 */
#define STEP_SHARE 0.1
#define SPIKE_SHARE 0.7
/* A rotation holds the target up, by about this much. */
#define EDGE_NS 4000.0
/* Standard errors. Bursts that no time slice saw can only raise the truth. */
#define BELOW 1.9
#define ABOVE 2.2
/* With none seen, fewer than this many were to be expected, at 95%. */
#define UNSEEN 3.0

enum { STRATA_MIN = 8, READING_MAX = 4096 };

static void
add_stratum(struct pmci_strata_sums *sums, const struct pmci_raw_count *stratum,
    double variance)
{
	sums->count++;
	sums->raw += (double)stratum->raw;
	sums->enabled += (double)stratum->enabled;
	sums->running += (double)stratum->running;
	sums->total += (double)stratum->raw * (double)stratum->enabled /
	    (double)stratum->running;
	sums->variance += variance;
}

void
pmci_strata_add_counts(
    struct pmci_strata *strata, const struct pmci_raw_count *now)
{
	const bool paused = now->running - strata->seen.running <
	    now->enabled - strata->seen.enabled;
	struct pmci_raw_count stratum = { now->raw - strata->closed.raw,
		now->enabled - strata->closed.enabled,
		now->running - strata->closed.running };
	double rate, step, weight, variance;

	strata->seen = *now;
	if (stratum.running == 0 || !paused)
		return;
	stratum.enabled = max_u64(stratum.enabled, stratum.running);
	rate = (double)stratum.raw / (double)stratum.running;
	step = rate - strata->rate;
	weight = (double)stratum.enabled *
	    (double)(stratum.enabled - stratum.running);
	variance = STEP_SHARE * step * step * weight +
	    SPIKE_SHARE * fmax(0, -step * strata->step) * strata->weight;
	add_stratum(&strata->whole, &stratum, variance);
	add_stratum(&strata->interval, &stratum, variance);
	strata->rate = rate;
	strata->step = step;
	strata->weight = weight;
	strata->closed = *now;
}

/* Whether raw * enabled / running is 2^64 or more. */
static bool
overflows(const struct pmci_raw_count *counts)
{
	__extension__ const unsigned __int128 product =
	    (unsigned __int128)counts->raw * counts->enabled;

	return product >> 64 >= counts->running;
}

void
pmci_estimate(const struct pmci_raw_count *counts, struct pmc_reading *reading)
{
	pmci_exact(counts, reading);
	if (counts->running >= counts->enabled)
		return;
	reading->running_ns = counts->running;
	reading->share = (double)counts->running / (double)counts->enabled;
	if (counts->running == 0) {
		reading->status = PMC_STATUS_NOT_COUNTED;
		reading->value = 0;
		reading->reason = "it never had a turn on a counter";
		return;
	}
	reading->status = PMC_STATUS_SCALED;
	reading->value =
	    mul_div_u64(counts->raw, counts->enabled, counts->running);
	if (reading->value == UINT64_MAX && overflows(counts)) {
		reading->flags |= PMC_READING_OVERFLOW;
		reading->reason = "the estimate does not fit in 64 bits";
	}
}

static uint64_t
saturate(double value)
{
	if (value <= 0)
		return 0;
	return value >= 0x1p64 ? UINT64_MAX : (uint64_t)value;
}

void
pmci_estimate_bounds(
    const struct pmci_strata_sums *sums, struct pmc_reading *reading)
{
	const double value = (double)reading->value;
	const double strata = (double)sums->count;
	double uneven, edges, error;

	if (reading->status != PMC_STATUS_SCALED ||
	    (reading->flags & PMC_READING_OVERFLOW) != 0 ||
	    sums->count < STRATA_MIN ||
	    sums->enabled < (double)reading->enabled_ns / 2)
		return;
	/* Strata that had more than their share of time slices weigh too much.
	 */
	uneven = sums->raw * sums->enabled / sums->running - sums->total;
	edges = value * strata * EDGE_NS / sums->running;
	error = sqrt(sums->variance + uneven * uneven + edges * edges) *
	    (1 + 2 / strata) *
	    fmax(1, (double)reading->enabled_ns / sums->enabled);
	reading->low = max_u64(saturate(value - BELOW * error), reading->raw);
	reading->high =
	    saturate(ceil(value + ABOVE * error + UNSEEN / reading->share));
	reading->flags |= PMC_READING_BOUNDED;
}

void
pmci_reading_incomplete(struct pmc_reading *reading, const char *reason)
{
	if (reading->status > PMC_STATUS_SCALED)
		return;
	reading->status = PMC_STATUS_SCALED;
	reading->flags &= ~PMC_READING_BOUNDED;
	reading->flags |= PMC_READING_INCOMPLETE;
	reading->low = reading->high = 0;
	reading->reason = reason;
}

int
pmci_reading_check(const void *readings, size_t reading_size)
{
	if (readings == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
	if (reading_size >= PMCI_READING_SIZE_1_0 &&
	    reading_size <= READING_MAX)
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
	    "a reading cannot be %zu bytes long", reading_size);
	return pmci_remedy("pass sizeof(struct pmc_reading)");
}

void
pmci_reading_out(
    void *theirs, size_t reading_size, const struct pmc_reading *ours)
{
	pmci_copy_out(theirs, reading_size, ours, sizeof(*ours));
}

int
pmc_estimate(uint64_t raw, uint64_t enabled, uint64_t running,
    struct pmc_reading *reading, size_t reading_size)
{
	struct pmc_reading ours;

	if (pmci_reading_check(reading, reading_size) < 0)
		return -1;
	pmci_estimate(
	    &(struct pmci_raw_count) { raw, enabled, running }, &ours);
	if (enabled == 0 && running == 0)
		ours = (struct pmc_reading) { .status = PMC_STATUS_NOT_COUNTED,
			.raw = raw,
			.reason = "it was never enabled" };
	pmci_reading_out(reading, reading_size, &ours);
	return 0;
}
