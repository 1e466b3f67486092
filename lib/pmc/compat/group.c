#include "pmc/compat/group.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/compat/attached.h"
#include "pmc/compat/backend.h"
#include "pmc/compat/log.h"
#include "pmc/compat/pool.h"

static struct pmci_unit *units;

struct pmci_unit *
pmci_unit_create(void)
{
	struct pmci_unit *unit = calloc(1, sizeof(*unit));

	if (unit == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	unit->next = units;
	unit->link = &units;
	if (units != NULL)
		units->link = &unit->next;
	units = unit;
	return unit;
}

struct pmci_unit *
pmci_units(void)
{
	return units;
}

void
pmci_pmc_free(struct pmci_pmc *pmc)
{
	pmci_pool_remove(pmc);
	free(pmc);
}

void
pmci_unit_release(struct pmci_unit *unit)
{
	pmci_engine_close(unit);
	for (uint32_t i = 0; i < unit->nmembers; i++)
		pmci_pmc_free(unit->members[i]);
	*unit->link = unit->next;
	if (unit->next != NULL)
		unit->next->link = unit->link;
	free(unit->targets);
	free(unit);
}

bool
pmci_unit_needs_log(const struct pmci_unit *unit)
{
	bool samples = false;

	for (uint32_t i = 0; i < unit->nmembers; i++) {
		const struct pmci_pmc *pmc = unit->members[i];

		if (pmc->mode == PMC_MODE_SS ||
		    (pmc->flags & (PMC_F_LOG_PROCCSW | PMC_F_LOG_PROCEXIT)))
			return true;
		samples |= pmc->mode == PMC_MODE_TS;
	}
	for (size_t i = 0; samples && i < unit->ntargets; i++)
		if (unit->targets[i].pid != getpid())
			return true;
	return false;
}

static int
load_count(struct pmci_unit *unit)
{
	struct pmci_pmc *pmc = unit->members[0];

	if (!pmc->load_count)
		return 0;
	pmc->load_count = false;
	return pmci_engine_write(pmc, pmc->count);
}

static int
check_startable(struct pmci_unit *unit)
{
	if (pmci_unit_needs_log(unit) && !pmci_logbook_is_open()) {
		(void)pmci_fail(EDOOFUS, PMC_CAUSE_USAGE,
		    "%.200s writes to the log, and there is none",
		    unit->members[0]->spec);
		return pmci_remedy("call pmc_configure_logfile() first");
	}
	if (unit_is_system(unit))
		return pmci_pool_take_rows(unit);
	if (!unit->was_attached)
		return pmci_attached_add(unit, getpid());
	if (pmci_attached_gone(unit))
		return pmci_fail(ESRCH, PMC_CAUSE_TARGET,
		    "all of the PMC's targets have gone");
	return 0;
}

int
pmci_unit_start(struct pmci_unit *unit)
{
	uint64_t now;

	if (unit->running)
		return 0;
	if (check_startable(unit) < 0 || pmci_engine_prepare(unit) < 0 ||
	    load_count(unit) < 0)
		return -1;
	/* Read first: the wall time is then never less than the enabled. */
	now = monotonic_ns();
	if (pmci_engine_start(unit) < 0)
		return -1;
	unit->started_at = now;
	unit->running = unit->was_started = true;
	return 0;
}

int
pmci_unit_stop(struct pmci_unit *unit)
{
	int rc;

	if (!unit->running)
		return 0;
	rc = pmci_engine_stop(unit);
	unit->wall_before += monotonic_ns() - unit->started_at;
	unit->running = false;
	return rc;
}
