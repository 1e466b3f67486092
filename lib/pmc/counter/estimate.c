/* docs/estimates.md explains the method. */
#include "pmc/counter/estimate.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/macros.h"
#include "pmc/error/error.h"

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
	spread->squares += variance * variance;
}

void
pmci_slices_note(struct pmci_slices *slices, const struct pmci_tally *now)
{
	const bool paused = now->running - slices->seen.running <
	    now->enabled - slices->seen.enabled;
	struct pmci_tally stratum = { now->raw - slices->closed.raw,
		now->enabled - slices->closed.enabled,
		now->running - slices->closed.running };
	double rate, step, variance;

	slices->seen = *now;
	if (stratum.running == 0 || !paused)
		return;
	stratum.enabled = max_u64(stratum.enabled, stratum.running);
	rate = (double)stratum.raw / (double)stratum.running;
	step = rate - slices->rate;
	variance = step * step / 2 * (double)stratum.enabled *
	    (double)(stratum.enabled - stratum.running);
	add_stratum(&slices->whole, &stratum, variance);
	add_stratum(&slices->interval, &stratum, variance);
	slices->rate = rate;
	slices->closed = *now;
}

void
pmci_estimate(const struct pmci_tally *tally, struct pmc_reading *reading)
{
	*reading = (struct pmc_reading) { .raw = tally->raw,
		.value = tally->raw,
		.enabled_ns = tally->enabled,
		.running_ns = min_u64(tally->running, tally->enabled),
		.share = 1 };
	if (tally->running >= tally->enabled)
		return;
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
	double half;

	if (reading->status != PMC_STATUS_SCALED || spread->strata < STRATA_MIN)
		return;
	half = 2.2 * sqrt(spread->variance) + 3 / reading->share;
	reading->low = max_u64(saturate(value - half), reading->raw);
	reading->high = saturate(ceil(value + half));
	reading->flags |= PMC_READING_BOUNDED;
}

int
pmci_reading_check(const void *readings, size_t reading_size)
{
	if (readings == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
	if (reading_size >= sizeof(struct pmc_reading) &&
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
	memcpy(theirs, ours, sizeof(*ours));
	if (reading_size > sizeof(*ours))
		memset((char *)theirs + sizeof(*ours), 0,
		    reading_size - sizeof(*ours));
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
