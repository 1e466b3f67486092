#include "pmc/counter/estimate.h"

#include <errno.h>

#include "base/error.h"
#include "base/macros.h"
#include "base/sized_struct.h"

enum { READING_MAX = 4096 };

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
