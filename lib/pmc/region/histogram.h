/*
 * Durations, in buckets whose width is at most 1/32 of their least value. Only
 * the powers of two that occur take memory: 256 bytes each, and 15 KB for all.
 */
#ifndef PMCI_REGION_HISTOGRAM_H
#define PMCI_REGION_HISTOGRAM_H

#include <stdint.h>

enum { PMCI_BUCKET_BITS = 5, PMCI_OCTAVES = 64 - PMCI_BUCKET_BITS + 1 };

/* Zeroed, it is empty. */
struct pmci_histogram {
	uint64_t count, least, most;
	uint64_t *octaves[PMCI_OCTAVES];
};

/* These return 0, or -1 with the failure recorded. */
int pmci_histogram_add(struct pmci_histogram *h, uint64_t value);
int pmci_histogram_merge(
    struct pmci_histogram *into, const struct pmci_histogram *from);
/*
 * The least value that `percent' of all do not exceed, to within 1/64 of it;
 * or 0 if there are none.
 */
uint64_t pmci_histogram_percentile(
    const struct pmci_histogram *h, unsigned percent);
void pmci_histogram_free(struct pmci_histogram *h);

#endif
