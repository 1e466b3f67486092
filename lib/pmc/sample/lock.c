#include "pmc/sample/lock.h"

void
pmci_gate_init(struct pmci_gate *gate)
{
	pmci_watch_forks();
	*gate = (struct pmci_gate) { .forks = pmci_forks };
	pthread_mutex_init(&gate->lock, NULL);
	pthread_cond_init(&gate->turn, NULL);
}

void
pmci_gate_destroy(struct pmci_gate *gate)
{
	if (pmci_gate_forked(gate))
		return;
	pthread_cond_destroy(&gate->turn);
	pthread_mutex_destroy(&gate->lock);
}

void
pmci_gate_enter(struct pmci_gate *gate)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&gate->lock);
	if (gate->depth == 0 || !pthread_equal(gate->holder, pthread_self())) {
		const uint64_t ticket = gate->tickets++;

		while (gate->serving != ticket)
			pthread_cond_wait(&gate->turn, &gate->lock);
		gate->holder = pthread_self();
		gate->cancel_state = cancel_state;
	}
	gate->depth++;
	pthread_mutex_unlock(&gate->lock);
}

void
pmci_gate_leave(struct pmci_gate *gate)
{
	int cancel_state = PTHREAD_CANCEL_DISABLE;

	pthread_mutex_lock(&gate->lock);
	if (--gate->depth == 0) {
		cancel_state = gate->cancel_state;
		gate->serving++;
		pthread_cond_broadcast(&gate->turn);
	}
	pthread_mutex_unlock(&gate->lock);
	pthread_setcancelstate(cancel_state, NULL);
}
