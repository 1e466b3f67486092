/* From a count and its two times to a reading. */
#ifndef PMCI_COUNTER_ESTIMATE_H
#define PMCI_COUNTER_ESTIMATE_H

#include <libpmc/counters.h>
#include <stdbool.h>

/* As the kernel gives it: a count, and two times in ns. */
struct pmci_raw_count {
	uint64_t raw, enabled, running;
};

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
