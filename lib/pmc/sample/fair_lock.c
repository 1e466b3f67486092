#include "pmc/sample/fair_lock.h"

void
pmci_fair_lock_init(struct pmci_fair_lock *lock)
{
	pmci_watch_forks();
	*lock = (struct pmci_fair_lock) { .forks = pmci_forks };
	pthread_mutex_init(&lock->mutex, NULL);
	pthread_cond_init(&lock->released, NULL);
}

void
pmci_fair_lock_destroy(struct pmci_fair_lock *lock)
{
	if (pmci_fair_lock_forked(lock))
		return;
	pthread_cond_destroy(&lock->released);
	pthread_mutex_destroy(&lock->mutex);
}

void
pmci_fair_lock_acquire(struct pmci_fair_lock *lock)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_mutex_lock(&lock->mutex);
	if (lock->depth == 0 || !pthread_equal(lock->holder, pthread_self())) {
		const uint64_t ticket = lock->tickets++;

		while (lock->serving != ticket)
			pthread_cond_wait(&lock->released, &lock->mutex);
		lock->holder = pthread_self();
		lock->cancel_state = cancel_state;
	}
	lock->depth++;
	pthread_mutex_unlock(&lock->mutex);
}

void
pmci_fair_lock_release(struct pmci_fair_lock *lock)
{
	int cancel_state = PTHREAD_CANCEL_DISABLE;

	pthread_mutex_lock(&lock->mutex);
	if (--lock->depth == 0) {
		cancel_state = lock->cancel_state;
		lock->serving++;
		pthread_cond_broadcast(&lock->released);
	}
	pthread_mutex_unlock(&lock->mutex);
	pthread_setcancelstate(cancel_state, NULL);
}
