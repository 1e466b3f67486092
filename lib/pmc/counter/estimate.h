/* From what was seen part of the time to an estimate with its bounds. */
#ifndef PMCI_COUNTER_ESTIMATE_H
#define PMCI_COUNTER_ESTIMATE_H

#include <libpmc/counters.h>
#include <stdbool.h>

/* As the kernel gives it: a count, and two times in ns. */
struct pmci_raw_count {
	uint64_t raw, enabled, running;
};

/* Sums over strata: stretches of time in each of which an event had a time
 * slice. */
struct pmci_strata_sums {
	uint64_t count;
	double raw, enabled, running;
	double total;    /* of each stratum's own estimate */
	double variance; /* of that total */
};

/* Cuts an event's growing count into strata. Starts zeroed. */
struct pmci_strata {
	struct pmci_raw_count seen;   /* at the last call */
	struct pmci_raw_count closed; /* at the end of the last stratum */
	/* Of the last stratum: its rate, the change to that, and its weight. */
	double rate, step, weight;
	struct pmci_strata_sums whole, interval;
};

/* Takes the latest totals. Ends a stratum if the event has run and waited. */
void pmci_strata_add_counts(
    struct pmci_strata *strata, const struct pmci_raw_count *now);

/* The reading of a count that was running all the time. */
static inline void
pmci_exact(const struct pmci_raw_count *counts, struct pmc_reading *reading)
{
	/* Field by field: a literal would be built on the stack and copied. */
	reading->status = PMC_STATUS_EXACT;
	reading->flags = 0;
	reading->raw = reading->value = counts->raw;
	reading->low = reading->high = 0;
	reading->enabled_ns = reading->running_ns = counts->enabled;
	reading->share = 1;
	reading->reason = NULL;
}

/* Fills all of a reading. No enabled time means that nothing happened. */
void pmci_estimate(
    const struct pmci_raw_count *counts, struct pmc_reading *reading);
/* Gives a scaled reading its interval, if the strata are enough for one. */
void pmci_estimate_bounds(
    const struct pmci_strata_sums *sums, struct pmc_reading *reading);

/* Marks a reading that has a value as having missed part of its target. */
void pmci_reading_incomplete(struct pmc_reading *reading, const char *reason);

/* sizeof(struct pmc_reading) in release 1.0. Later fields go after these. */
#define PMCI_READING_SIZE_1_0 \
	(offsetof(struct pmc_reading, reason) + sizeof(const char *))

/* Accepts the size of a reading of any release, earlier or later. */
int pmci_reading_check(const void *readings, size_t reading_size);
/* Fills a caller's reading, whose size has passed pmci_reading_check(). */
void pmci_reading_out(
    void *theirs, size_t reading_size, const struct pmc_reading *ours);

#endif
