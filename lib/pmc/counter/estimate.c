/* docs/estimates.md explains the method. */
#include "pmc/counter/estimate.h"

#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "base/macros.h"

/*
 * A lasting change of rate is wrong only by where in its stratum it fell, which
 * gives about a twelfth of its square. One that turns straight back may be a
 * burst that lay wholly in the turn. For pure noise the two add up to its
 * variance.
 */
#define STEP_SHARE 0.1
#define SPIKE_SHARE 0.7
/* A change of turn holds the target up, by about this much. */
#define EDGE_NS 4000.0
/* Standard errors. Bursts that no turn saw can only raise the truth. */
#define BELOW 1.9
#define ABOVE 2.2
/* With none seen, fewer than this many were to be expected, at 95%. */
#define UNSEEN 3.0

enum { STRATA_MIN = 8, READING_MAX = 4096 };

static void
add_stratum(struct pmci_spread *spread, const struct pmci_tally *stratum,
    double variance)
{
	spread->strata++;
	spread->raw += (double)stratum->raw;
	spread->enabled += (double)stratum->enabled;
	spread->running += (double)stratum->running;
	spread->total += (double)stratum->raw * (double)stratum->enabled /
	    (double)stratum->running;
	spread->variance += variance;
}

void
pmci_slices_note(struct pmci_slices *slices, const struct pmci_tally *now)
{
	const bool paused = now->running - slices->seen.running <
	    now->enabled - slices->seen.enabled;
	struct pmci_tally stratum = { now->raw - slices->closed.raw,
		now->enabled - slices->closed.enabled,
		now->running - slices->closed.running };
	double rate, step, weight, variance;

	slices->seen = *now;
	if (stratum.running == 0 || !paused)
		return;
	stratum.enabled = max_u64(stratum.enabled, stratum.running);
	rate = (double)stratum.raw / (double)stratum.running;
	step = rate - slices->rate;
	weight = (double)stratum.enabled *
	    (double)(stratum.enabled - stratum.running);
	variance = STEP_SHARE * step * step * weight +
	    SPIKE_SHARE * fmax(0, -step * slices->step) * slices->weight;
	add_stratum(&slices->whole, &stratum, variance);
	add_stratum(&slices->interval, &stratum, variance);
	slices->rate = rate;
	slices->step = step;
	slices->weight = weight;
	slices->closed = *now;
}

/* Whether raw * enabled / running is 2^64 or more. */
static bool
overflows(const struct pmci_tally *tally)
{
	__extension__ const unsigned __int128 product =
	    (unsigned __int128)tally->raw * tally->enabled;

	return product >> 64 >= tally->running;
}

void
pmci_estimate(const struct pmci_tally *tally, struct pmc_reading *reading)
{
	pmci_exact(tally, reading);
	if (tally->running >= tally->enabled)
		return;
	reading->running_ns = tally->running;
	reading->share = (double)tally->running / (double)tally->enabled;
	if (tally->running == 0) {
		reading->status = PMC_STATUS_NOT_COUNTED;
		reading->value = 0;
		reading->reason = "it never had a turn on a counter";
		return;
	}
	reading->status = PMC_STATUS_SCALED;
	reading->value =
	    mul_div_u64(tally->raw, tally->enabled, tally->running);
	if (reading->value == UINT64_MAX && overflows(tally)) {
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
    const struct pmci_spread *spread, struct pmc_reading *reading)
{
	const double value = (double)reading->value;
	const double strata = (double)spread->strata;
	double uneven, edges, error;

	if (reading->status != PMC_STATUS_SCALED ||
	    (reading->flags & PMC_READING_OVERFLOW) != 0 ||
	    spread->strata < STRATA_MIN ||
	    spread->enabled < (double)reading->enabled_ns / 2)
		return;
	/* Strata that had more than their share of turns weigh too much. */
	uneven =
	    spread->raw * spread->enabled / spread->running - spread->total;
	edges = value * strata * EDGE_NS / spread->running;
	error = sqrt(spread->variance + uneven * uneven + edges * edges) *
	    (1 + 2 / strata) *
	    fmax(1, (double)reading->enabled_ns / spread->enabled);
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
	pmci_estimate(&(struct pmci_tally) { raw, enabled, running }, &ours);
	if (enabled == 0 && running == 0)
		ours = (struct pmc_reading) { .status = PMC_STATUS_NOT_COUNTED,
			.raw = raw,
			.reason = "it was never enabled" };
	pmci_reading_out(reading, reading_size, &ours);
	return 0;
}
