/* Attaching, detaching, starting and stopping, and waiting for the end. */
#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "pmc/compat/api_group.h"
#include "pmc/compat/attached.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/owner_log.h"
#include "pmc/compat/pmc_group.h"

enum { POLL_STEP_MS = 10 };

/* The group that this PMC controls, or NULL. */
static struct pmci_pmc_group *
group_led_by(pmc_id_t id)
{
	const struct pmci_pmc *pmc = pmci_owner_find_own(id);

	if (pmc == NULL || pmci_pmc_group_check_leader(pmc) < 0 ||
	    (pmc->cpu != PMC_CPU_ANY &&
		pmci_owner_check_cpu(pmc->cpu, true) < 0))
		return NULL;
	return pmc->group;
}

static int
check_target(const struct pmci_pmc *pmc, pid_t pid)
{
	if (pid < 0)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "%d is not a process id", pid);
	if (PMC_IS_SYSTEM_MODE(pmc->mode))
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "a system PMC follows its CPU, and has no targets");
	return 0;
}

static int
attach(pmc_id_t id, pid_t pid)
{
	const struct pmci_pmc *pmc = pmci_owner_find_own(id);
	struct pmci_pmc_group *group;

	if (pmc == NULL || pmci_pmc_group_check_leader(pmc) < 0 ||
	    check_target(pmc, pid) < 0)
		return -1;
	group = pmc->group;
	if (group->running)
		return pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "a PMC must be stopped before it is attached");
	if (group->group_id != 0 && group->was_attached)
		return pmci_fail(
		    EBUSY, PMC_CAUSE_USAGE, "a group has one target");
	if (pmci_attached_add(group, pid != 0 ? pid : getpid()) == 0)
		return 0;
	return pmc_last_error()->cause == PMC_CAUSE_NO_COUNTER ?
	    pmci_recode(EBUSY) :
	    -1;
}

int
pmc_attach(pmc_id_t pmc, pid_t pid)
{
	pmci_owner_enter();
	return pmci_owner_leave(attach(pmc, pid));
}

static int
not_attached(const struct pmci_target *target)
{
	const struct pmci_pmc_group *other = pmci_pmc_groups;

	while (other != NULL && pmci_attached_find(other, target) == NULL)
		other = other->next;
	return pmci_fail(other != NULL ? EINVAL : ESRCH, PMC_CAUSE_USAGE,
	    "the PMC is not attached to process %d", target->id);
}

static int
detach(pmc_id_t id, pid_t pid)
{
	const struct pmci_pmc *pmc = pmci_owner_find_own(id);
	struct pmci_target target, *entry;

	if (pmc == NULL || check_target(pmc, pid) < 0)
		return -1;
	if (pmc->group == NULL || !pmc->group->committed)
		return 0;
	if (pmc->group->group_id != 0)
		return pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "a group keeps its target until it is released");
	if (pmci_attached_identify(pid != 0 ? pid : getpid(), &target) < 0)
		return -1;
	if ((entry = pmci_attached_find(pmc->group, &target)) == NULL)
		return not_attached(&target);
	return pmci_attached_remove(pmc->group, entry);
}

int
pmc_detach(pmc_id_t pmc, pid_t pid)
{
	pmci_owner_enter();
	return pmci_owner_leave(detach(pmc, pid));
}

int
pmc_start(pmc_id_t pmc)
{
	struct pmci_pmc_group *group;

	pmci_owner_enter();
	group = group_led_by(pmc);
	return pmci_owner_leave(
	    group != NULL ? pmci_pmc_group_start(group) : -1);
}

static int
stop(pmc_id_t id)
{
	struct pmci_pmc_group *group = group_led_by(id);

	if (group == NULL)
		return -1;
	if (group->group_id == 0 && !group->was_started)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the PMC was never started");
	return pmc_is_free_running(group->members[0]) ?
	    0 :
	    pmci_pmc_group_stop(group);
}

int
pmc_stop(pmc_id_t pmc)
{
	pmci_owner_enter();
	return pmci_owner_leave(stop(pmc));
}

static int
set(pmc_id_t id, uint64_t count)
{
	struct pmci_pmc *pmc = pmci_owner_find_own(id);

	if (pmc == NULL)
		return -1;
	if (pmc_is_free_running(pmc))
		return 0;
	if (pmc->group != NULL && pmc->group->committed) {
		if (pmc->group->running || pmc->group->group_id != 0)
			return pmci_fail(EBUSY, PMC_CAUSE_USAGE,
			    "the count of %s is fixed",
			    pmc->group->group_id != 0 ?
				"a committed group's member" :
				"a running PMC");
		pmc->load_count = pmc->mode == PMC_MODE_SC;
		if (PMC_IS_SAMPLING_MODE(pmc->mode) && count != pmc->count)
			pmc->group->stale = true;
	}
	pmc->count = count;
	return 0;
}

int
pmc_set(pmc_id_t pmc, pmc_value_t value)
{
	pmci_owner_enter();
	return pmci_owner_leave(set(pmc, value));
}

static int
poll_flags(pmc_id_t id)
{
	const int log = pmci_owner_log_has_failed() ? PMC_POLL_LOG_FAILED : 0;
	const struct pmci_pmc *pmc;

	if (id == PMC_ID_INVALID)
		return log;
	if ((pmc = pmci_owner_find(id)) == NULL)
		return -1;
	return pmc->group != NULL && pmci_attached_gone(pmc->group) ?
	    log | PMC_POLL_TARGETS_GONE :
	    log;
}

int
pmc_poll(pmc_id_t pmc, int timeout_ms)
{
	const uint64_t end = timeout_ms < 0 ?
	    UINT64_MAX :
	    monotonic_ns() + (uint64_t)timeout_ms * NS_PER_MS;

	for (;;) {
		const uint64_t now = monotonic_ns();
		int found;

		pmci_owner_enter();
		found = pmci_owner_leave(poll_flags(pmc));
		if (found != 0 || now >= end)
			return found;
		if (poll(NULL, 0,
			(int)min_u64(
			    (end - now) / NS_PER_MS + 1, POLL_STEP_MS)) < 0)
			return pmci_fail(
			    errno, PMC_CAUSE_IO, "the wait was interrupted");
	}
}
