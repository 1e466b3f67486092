#include "pmc/counter/lock.h"

#include <errno.h>

#include "base/error.h"

int
pmci_set_enter(const struct pmc_counters *set)
{
	if (set == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the set of counters is NULL");
	pthread_mutex_lock((pthread_mutex_t *)&set->lock);
	return 0;
}

int
pmci_set_leave(const struct pmc_counters *set, int rc)
{
	pthread_mutex_unlock((pthread_mutex_t *)&set->lock);
	if (rc < 0)
		errno = pmc_last_error()->code;
	return rc;
}
