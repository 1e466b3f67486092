/*
 * A recursive lock that is held while a sampler's callback runs. It is granted
 * in order of arrival, so a busy consumer cannot keep a stop waiting for ever.
 */
#ifndef PMCI_SAMPLE_FAIR_LOCK_H
#define PMCI_SAMPLE_FAIR_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "pmc/kernel/library_thread.h"

struct pmci_fair_lock {
	pthread_mutex_t mutex;
	pthread_cond_t released;
	uint64_t tickets, serving;
	pthread_t holder;
	unsigned depth; /* above 1 in a call from the callback */
	unsigned forks;
	int cancel_state;
};

void pmci_fair_lock_init(struct pmci_fair_lock *lock);
void pmci_fair_lock_destroy(struct pmci_fair_lock *lock);
/* The holder may acquire it again. Not for a child of fork(). */
void pmci_fair_lock_acquire(struct pmci_fair_lock *lock);
void pmci_fair_lock_release(struct pmci_fair_lock *lock);

/* This process is a child of the one that made the lock. */
static inline bool
pmci_fair_lock_forked(const struct pmci_fair_lock *lock)
{
	return lock->forks != pmci_forks;
}

#endif
