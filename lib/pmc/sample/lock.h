/*
 * A lock that is held while a sampler's callback runs. It is granted in order
 * of arrival, so a busy consumer cannot keep a stop waiting for ever.
 */
#ifndef PMCI_SAMPLE_LOCK_H
#define PMCI_SAMPLE_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#include "pmc/kernel/library_thread.h"

struct pmci_gate {
	pthread_mutex_t lock;
	pthread_cond_t turn;
	uint64_t tickets, serving;
	pthread_t holder;
	unsigned depth; /* above 1 in a call from the callback */
	unsigned forks;
	int cancel_state;
};

void pmci_gate_init(struct pmci_gate *gate);
void pmci_gate_destroy(struct pmci_gate *gate);
/* The holder may enter again. Not for a child of fork(). */
void pmci_gate_enter(struct pmci_gate *gate);
void pmci_gate_leave(struct pmci_gate *gate);

/* This process is a child of the one that made the gate. */
static inline bool
pmci_gate_forked(const struct pmci_gate *gate)
{
	return gate->forks != pmci_forks;
}

#endif
