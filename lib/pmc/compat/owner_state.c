#include "pmc/compat/owner_state.h"

pthread_mutex_t pmci_owner_mutex = PTHREAD_MUTEX_INITIALIZER;
struct pmci_pmc_group *pmci_pmc_groups;
struct pmc_driverstats pmci_stats;

void
pmci_owner_lock(void)
{
	pthread_mutex_lock(&pmci_owner_mutex);
}

void
pmci_owner_unlock(void)
{
	pthread_mutex_unlock(&pmci_owner_mutex);
}
