/* The general hardware counters that this process has pinned, and where. */
#ifndef PMCI_TARGET_RESERVATION_H
#define PMCI_TARGET_RESERVATION_H

#include "pmc/target/target.h"

/* It is linked into a list, so must not move while it is held. */
struct pmci_reservation {
	struct pmci_reservation *next, **link;
	pid_t pid; /* 0 on a CPU */
	pid_t tid; /* 0 for every thread */
	int cpu;   /* where pid is 0; -1 for all of them */
	uint32_t counters;
};

/*
 * Reserves counters on an open target, or fails with ENOSPC if some thread or
 * CPU would then need more than it has.
 */
int pmci_reservation_take(struct pmci_reservation *reservation,
    const struct pmci_target *target, uint32_t counters);
/* Harmless on a zeroed reservation, or on one that is not held. */
void pmci_reservation_drop(struct pmci_reservation *reservation);

/* To be held across fork(2). No other lock is taken under it. */
void pmci_reservations_lock(void);
void pmci_reservations_unlock(void);

#endif
