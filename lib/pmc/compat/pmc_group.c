#include "pmc/compat/pmc_group.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/compat/attached.h"
#include "pmc/compat/backend.h"
#include "pmc/compat/owner_log.h"
#include "pmc/compat/owner_state.h"
#include "pmc/compat/pool.h"

struct pmci_pmc_group *
pmci_pmc_group_create(void)
{
	struct pmci_pmc_group *group = calloc(1, sizeof(*group));

	if (group == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	group->next = pmci_pmc_groups;
	group->link = &pmci_pmc_groups;
	if (pmci_pmc_groups != NULL)
		pmci_pmc_groups->link = &group->next;
	pmci_pmc_groups = group;
	return group;
}

void
pmci_pmc_free(struct pmci_pmc *pmc)
{
	pmci_pool_remove(pmc);
	free(pmc);
}

void
pmci_pmc_group_release(struct pmci_pmc_group *group)
{
	pmci_backend_close(group);
	for (uint32_t i = 0; i < group->nmembers; i++)
		pmci_pmc_free(group->members[i]);
	*group->link = group->next;
	if (group->next != NULL)
		group->next->link = group->link;
	free(group->targets);
	free(group);
}

bool
pmci_pmc_group_needs_log(const struct pmci_pmc_group *group)
{
	bool samples = false;

	for (uint32_t i = 0; i < group->nmembers; i++) {
		const struct pmci_pmc *pmc = group->members[i];

		if (pmc->mode == PMC_MODE_SS ||
		    (pmc->flags & (PMC_F_LOG_PROCCSW | PMC_F_LOG_PROCEXIT)))
			return true;
		samples |= pmc->mode == PMC_MODE_TS;
	}
	for (size_t i = 0; samples && i < group->ntargets; i++)
		if (group->targets[i].id != getpid())
			return true;
	return false;
}

static int
load_count(struct pmci_pmc_group *group)
{
	struct pmci_pmc *pmc = group->members[0];

	if (!pmc->load_count)
		return 0;
	pmc->load_count = false;
	return pmci_backend_write(pmc, pmc->count);
}

static int
check_startable(struct pmci_pmc_group *group)
{
	if (pmci_pmc_group_needs_log(group) && !pmci_owner_log_is_open()) {
		(void)pmci_fail(EDOOFUS, PMC_CAUSE_USAGE,
		    "%.200s writes to the log, and there is none",
		    group->members[0]->spec);
		return pmci_remedy("call pmc_configure_logfile() first");
	}
	if (group_is_system(group))
		return pmci_pool_take_rows(group);
	if (!group->was_attached)
		return pmci_attached_add(group, getpid());
	if (pmci_attached_gone(group))
		return pmci_fail(ESRCH, PMC_CAUSE_TARGET,
		    "all of the PMC's targets have gone");
	return 0;
}

int
pmci_pmc_group_start(struct pmci_pmc_group *group)
{
	uint64_t now;

	if (group->running)
		return 0;
	if (check_startable(group) < 0 || pmci_backend_prepare(group) < 0 ||
	    load_count(group) < 0)
		return -1;
	/* Read first: the wall time is then never less than the enabled. */
	now = monotonic_ns();
	if (pmci_backend_start(group) < 0)
		return -1;
	group->started_at = now;
	group->running = group->was_started = true;
	return 0;
}

int
pmci_pmc_group_stop(struct pmci_pmc_group *group)
{
	int rc;

	if (!group->running)
		return 0;
	rc = pmci_backend_stop(group);
	group->wall_before += monotonic_ns() - group->started_at;
	group->running = false;
	return rc;
}
