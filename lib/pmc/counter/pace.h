/* How long the library's own turns last. */
#ifndef PMCI_COUNTER_PACE_H
#define PMCI_COUNTER_PACE_H

#include <stdint.h>

/* Starts zeroed, but for `random'. */
struct pmci_pace {
	uint64_t random;
	uint64_t slice; /* nanoseconds, before jitter */
};

uint64_t pmci_pace_random(struct pmci_pace *pace);
/* The length of each turn of the next round. */
uint64_t pmci_pace_next(struct pmci_pace *pace);

#endif
