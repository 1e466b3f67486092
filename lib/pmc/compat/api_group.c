#include "pmc/compat/api_group.h"

#include "base/error.h"
#include "pmc/compat/backend.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/pool.h"

#define LEADER_FLAGS                                                  \
	(PMC_F_DESCENDANTS | PMC_F_GROUP_MUX | PMC_F_GROUP_NO_SPLIT | \
	    PMC_F_GROUP_BOUNDS | PMC_F_THREAD)

int
pmci_group_check_leader(const struct pmci_pmc *pmc)
{
	if (pmc->unit == NULL || !pmc->unit->committed) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "PMC %#x is not in a committed group", pmc->id);
		return pmci_remedy(
		    "call pmc_group_add() and pmc_group_commit()");
	}
	if (pmc->index == 0)
		return 0;
	(void)pmci_fail(ENOTTY, PMC_CAUSE_USAGE,
	    "PMC %#x is not its group's leader", pmc->id);
	return pmci_remedy("use the leader, %#x", pmc->unit->members[0]->id);
}

static void
place(struct pmci_unit *unit, uint32_t index, struct pmci_pmc *pmc)
{
	unit->members[index] = pmc;
	pmc->unit = unit;
	pmc->index = index;
}

void
pmci_group_drop(struct pmci_pmc *pmc)
{
	struct pmci_unit *unit = pmc->unit;

	if (pmc->index == 0)
		unit->has_leader = false;
	unit->nmembers--;
	for (uint32_t i = pmc->index; i < unit->nmembers; i++)
		place(unit, i, unit->members[i + 1]);
	pmc->unit = NULL;
	if (unit->nmembers == 0)
		pmci_unit_release(unit);
}

static struct pmci_unit *
look_up(uint32_t id)
{
	struct pmci_unit *unit = id != 0 ? pmci_units() : NULL;

	while (unit != NULL && unit->group_id != id)
		unit = unit->next;
	return unit;
}

static int
create(uint32_t *id)
{
	static uint32_t last;
	static bool wrapped;
	struct pmci_unit *unit;

	if (id == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
	if ((unit = pmci_unit_create()) == NULL)
		return -1;
	do
		wrapped |= ++last == 0;
	while (last == 0 || (wrapped && look_up(last) != NULL));
	*id = unit->group_id = last;
	return 0;
}

int
pmc_group_create(uint32_t *groupid)
{
	pmci_owner_enter();
	return pmci_owner_leave(create(groupid));
}

static struct pmci_unit *
find_uncommitted(uint32_t id)
{
	struct pmci_unit *unit = look_up(id);

	if (unit == NULL)
		(void)pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "there is no group %u", id);
	else if (unit->committed)
		(void)pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "group %u is already committed", id);
	else
		return unit;
	return NULL;
}

static int
add(uint32_t group, pmc_id_t id, bool leader)
{
	struct pmci_unit *unit = find_uncommitted(group);
	struct pmci_pmc *pmc = unit != NULL ? pmci_owner_find(id) : NULL;
	uint32_t index;

	if (pmc == NULL)
		return -1;
	if (!(pmc->flags & PMC_F_GROUP_DEFER))
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "PMC %#x is not from pmc_allocate_group()", id);
	if (pmc->unit == unit)
		return !leader ?
		    0 :
		    pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			"PMC %#x is already in group %u", id, group);
	if (pmc->unit != NULL)
		return pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "PMC %#x is in group %u", id, pmc->unit->group_id);
	if (leader && unit->has_leader)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "group %u already has a leader", group);
	if (unit->nmembers == PMC_GROUP_MAX_MEMBERS)
		return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "a group has at most %d members", PMC_GROUP_MAX_MEMBERS);
	for (index = unit->nmembers++; leader && index > 0; index--)
		place(unit, index, unit->members[index - 1]);
	place(unit, index, pmc);
	unit->has_leader |= leader;
	return 0;
}

int
pmc_group_add(uint32_t groupid, pmc_id_t pmcid, int leader)
{
	pmci_owner_enter();
	return pmci_owner_leave(add(groupid, pmcid, leader != 0));
}

static const char *
objection(const struct pmci_unit *unit)
{
	const struct pmci_pmc *leader = unit->members[0];

	if (unit->nmembers == 0)
		return "it is empty";
	if (!unit->has_leader)
		return "it has no leader";
	if (unit_is_system(unit) && (leader->flags & PMC_F_DESCENDANTS))
		return "PMC_F_DESCENDANTS is for process groups";
	for (uint32_t i = 1; i < unit->nmembers; i++) {
		const struct pmci_pmc *pmc = unit->members[i];

		if (PMC_IS_SYSTEM_MODE(pmc->mode) != unit_is_system(unit))
			return "it mixes process and system modes";
		if (pmc->cpu != leader->cpu)
			return "its members are on different CPUs";
		if (pmc->flags & LEADER_FLAGS)
			return "DESCENDANTS, THREAD and the GROUP flags go on the leader alone";
	}
	return NULL;
}

/* A group that samples or logs is never split: one event drives the rest. */
static bool
may_split(const struct pmci_unit *unit)
{
	return (unit->members[0]->flags &
		   (PMC_F_GROUP_MUX | PMC_F_GROUP_NO_SPLIT)) ==
	    PMC_F_GROUP_MUX &&
	    !pmci_engine_wants_sampler(unit);
}

/* Whether it fits an empty PMU: only the kernel knows each event's limits. */
static int
check_fit(const struct pmci_unit *unit)
{
	bool scarce = false;

	if (may_split(unit))
		return 0;
	if (pmci_pool_check_size(unit) < 0)
		return -1;
	for (uint32_t i = 0; i < unit->nmembers; i++)
		scarce |= unit->members[i]->scarce;
	if (!scarce ||
	    pmci_engine_try(unit->members, unit->nmembers,
		PMC_EVENT_MUX | PMC_EVENT_NO_SPLIT) == 0)
		return 0;
	if (pmc_last_error()->cause == PMC_CAUSE_NO_COUNTER)
		return pmci_recode(ENOSPC);
	if (pmc_last_error()->code == EINVAL)
		return pmci_recode(EOPNOTSUPP);
	return -1;
}

static int
commit(uint32_t group)
{
	struct pmci_unit *unit = find_uncommitted(group);
	const char *wrong;

	if (unit == NULL)
		return -1;
	if ((wrong = objection(unit)) != NULL)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "group %u cannot be committed: %s", group, wrong);
	if (check_fit(unit) < 0 ||
	    (!unit_is_system(unit) && pmci_pool_take_rows(unit) < 0))
		return -1;
	unit->committed = true;
	return 0;
}

int
pmc_group_commit(uint32_t groupid)
{
	pmci_owner_enter();
	return pmci_owner_leave(commit(groupid));
}
