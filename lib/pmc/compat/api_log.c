/* The calls that set, feed and end the owner's log. */
#include "base/clock.h"
#include "base/error.h"
#include "pmc/compat/drain_thread.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/owner_log.h"
#include "pmc/compat/pmc_group.h"

static int
no_log(void)
{
	(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE, "no log is open");
	return pmci_remedy("call pmc_configure_logfile() first");
}

/* Restarts the running samplers, so that the new log gets their EVENTs. */
static int
redeclare_samplers(void)
{
	for (struct pmci_pmc_group *group = pmci_pmc_groups; group != NULL;
	     group = group->next) {
		if (group->sampler == NULL ||
		    !(group->needs_declaring || group->running))
			continue;
		group->needs_declaring = group->stale = true;
		if (group->running &&
		    (pmci_pmc_group_stop(group) < 0 ||
			pmci_pmc_group_start(group) < 0))
			return -1;
	}
	return 0;
}

static int
close_log(void)
{
	for (struct pmci_pmc_group *group = pmci_pmc_groups; group != NULL;
	     group = group->next) {
		if (group->sampler == NULL)
			continue;
		if (pmci_pmc_group_needs_log(group))
			(void)pmci_pmc_group_stop(group);
		pmci_drain_group(group);
		group->needs_declaring |= group->source != 0;
	}
	return pmci_drain_close_log();
}

static int
remove_log(void)
{
	int rc = 0;

	if (!pmci_owner_log_is_configured())
		return no_log();
	if (pmci_owner_log_is_open())
		rc = close_log();
	pmci_owner_log_remove();
	return rc;
}

static int
configure(int fd)
{
	if (fd < 0)
		return remove_log();
	if (pmci_owner_check_init() < 0)
		return -1;
	if (pmci_owner_log_is_open()) {
		(void)pmci_fail(EBUSY, PMC_CAUSE_USAGE, "a log is already set");
		return pmci_remedy("remove it with pmc_configure_logfile(-1)");
	}
	if (pmci_drain_open_log(fd) < 0)
		return -1;
	if (redeclare_samplers() == 0)
		return 0;
	(void)remove_log();
	return -1;
}

int
pmc_configure_logfile(int fd)
{
	pmci_owner_enter();
	return pmci_owner_leave(configure(fd));
}

int
pmc_flush_logfile(void)
{
	pmci_owner_enter();
	if (!pmci_owner_log_is_configured())
		return pmci_owner_leave(no_log());
	pmci_drain_sweep(0);
	return pmci_owner_leave(pmci_owner_log_flush());
}

int
pmc_close_logfile(void)
{
	pmci_owner_enter();
	if (pmci_owner_has_nothing())
		return pmci_owner_leave(no_log());
	return pmci_owner_leave(pmci_owner_log_is_open() ? close_log() : 0);
}

int
pmc_writelog(uint32_t udata)
{
	pmci_owner_enter();
	if (!pmci_owner_log_is_open())
		return pmci_owner_leave(no_log());
	if (pmci_owner_log_needs_sweep())
		pmci_drain_sweep(monotonic_ns());
	return pmci_owner_leave(pmci_owner_log_write_user(udata));
}
