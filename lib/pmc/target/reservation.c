/* The ledger of hardware counters that this process has pinned. */
#include <errno.h>
#include <pthread.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/types.h"
#include "pmc/kernel/cpu.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct pmci_claim *claims;

void
pmci_claims_lock(void)
{
	pthread_mutex_lock(&lock);
}

void
pmci_claims_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static bool
includes(const struct pmci_claim *wide, const struct pmci_claim *narrow)
{
	if (wide->pid != narrow->pid)
		return false;
	return wide->pid == 0 ? wide->cpu < 0 || wide->cpu == narrow->cpu :
				wide->tid == 0 || wide->tid == narrow->tid;
}

static uint64_t
load_at(const struct pmci_claim *place)
{
	uint64_t load = 0;

	for (const struct pmci_claim *c = claims; c != NULL; c = c->next)
		if (includes(c, place))
			load += c->counters;
	return load;
}

/* The most that are pinned on a thread and its CPU, where the claim applies. */
static uint64_t
worst_load(const struct pmci_claim *claim)
{
	uint64_t alike = load_at(claim), other = 0;

	for (const struct pmci_claim *c = claims; c != NULL; c = c->next) {
		if ((c->pid == 0) != (claim->pid == 0))
			other = max_u64(other, load_at(c));
		else if (includes(claim, c))
			alike = max_u64(alike, load_at(c));
	}
	return alike + other;
}

int
pmci_claim_take(struct pmci_claim *claim)
{
	const struct pmci_core_pmu *pmu;
	uint64_t load;

	if (claim->counters == 0 || (pmu = pmci_core_pmu())->general == 0)
		return 0;
	pmci_claims_lock();
	load = worst_load(claim);
	if (load + claim->counters <= pmu->general) {
		if ((claim->next = claims) != NULL)
			claims->link = &claim->next;
		claim->link = &claims;
		claims = claim;
		pmci_claims_unlock();
		return 0;
	}
	pmci_claims_unlock();
	(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
	    "%u of the %u hardware counters are pinned, and %u more are needed",
	    (unsigned)load, pmu->general, claim->counters);
	return pmci_remedy("release some, or let them be multiplexed%s",
	    pmu->watchdog > 0 ? "; kernel.nmi_watchdog=0 frees one more" : "");
}

void
pmci_claim_drop(struct pmci_claim *claim)
{
	pmci_claims_lock();
	if (claim->link != NULL && (*claim->link = claim->next) != NULL)
		claim->next->link = claim->link;
	claim->link = NULL;
	pmci_claims_unlock();
}
