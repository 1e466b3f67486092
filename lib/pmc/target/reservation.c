#include "pmc/target/reservation.h"

#include <errno.h>
#include <pthread.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/kernel/cpu.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pmci_reservation *reservations;

void
pmci_reservations_lock(void)
{
	pthread_mutex_lock(&lock);
}

void
pmci_reservations_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static bool
includes(
    const struct pmci_reservation *wide, const struct pmci_reservation *narrow)
{
	if (wide->pid != narrow->pid)
		return false;
	return wide->pid == 0 ? wide->cpu < 0 || wide->cpu == narrow->cpu :
				wide->tid == 0 || wide->tid == narrow->tid;
}

static uint64_t
load_at(const struct pmci_reservation *place)
{
	uint64_t load = 0;

	for (const struct pmci_reservation *c = reservations; c != NULL;
	     c = c->next)
		if (includes(c, place))
			load += c->counters;
	return load;
}

/* The most that are pinned on one thread and its CPU, within a reservation. */
static uint64_t
worst_load(const struct pmci_reservation *reservation)
{
	uint64_t same_kind = load_at(reservation), other_kind = 0;

	for (const struct pmci_reservation *c = reservations; c != NULL;
	     c = c->next) {
		if ((c->pid == 0) != (reservation->pid == 0))
			other_kind = max_u64(other_kind, load_at(c));
		else if (includes(reservation, c))
			same_kind = max_u64(same_kind, load_at(c));
	}
	return same_kind + other_kind;
}

int
pmci_reservation_take(struct pmci_reservation *reservation,
    const struct pmci_target *target, uint32_t counters)
{
	const struct pmci_core_pmu *pmu;
	uint64_t load;

	*reservation = (struct pmci_reservation) { .pid = target->pid,
		.tid = target->kind == PMC_TARGET_THREAD ? target->id : 0,
		.cpu = target->kind == PMC_TARGET_CPU ? target->id : -1,
		.counters = counters };
	if (counters == 0 || (pmu = pmci_core_pmu())->general == 0)
		return 0;
	pmci_reservations_lock();
	load = worst_load(reservation);
	if (load + reservation->counters <= pmu->general) {
		if ((reservation->next = reservations) != NULL)
			reservations->link = &reservation->next;
		reservation->link = &reservations;
		reservations = reservation;
		pmci_reservations_unlock();
		return 0;
	}
	pmci_reservations_unlock();
	(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
	    "%u of the %u hardware counters are pinned, and %u more are needed",
	    (unsigned)load, pmu->general, reservation->counters);
	return pmci_remedy("release some, or let them be multiplexed%s",
	    pmu->watchdog > 0 ? "; kernel.nmi_watchdog=0 frees one more" : "");
}

void
pmci_reservation_drop(struct pmci_reservation *reservation)
{
	pmci_reservations_lock();
	if (reservation->link != NULL &&
	    (*reservation->link = reservation->next) != NULL)
		reservation->next->link = reservation->link;
	reservation->link = NULL;
	pmci_reservations_unlock();
}
