#include "pmc/compat/api_group.h"

#include "base/error.h"
#include "pmc/compat/backend.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/pmc_group.h"
#include "pmc/compat/pool.h"

#define LEADER_FLAGS                                                  \
	(PMC_F_DESCENDANTS | PMC_F_GROUP_MUX | PMC_F_GROUP_NO_SPLIT | \
	    PMC_F_GROUP_BOUNDS | PMC_F_THREAD)

int
pmci_pmc_group_check_leader(const struct pmci_pmc *pmc)
{
	if (pmc->group == NULL || !pmc->group->committed) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "PMC %#x is not in a committed group", pmc->id);
		return pmci_remedy(
		    "call pmc_group_add() and pmc_group_commit()");
	}
	if (pmc->index == 0)
		return 0;
	(void)pmci_fail(ENOTTY, PMC_CAUSE_USAGE,
	    "PMC %#x is not its group's leader", pmc->id);
	return pmci_remedy("use the leader, %#x", pmc->group->members[0]->id);
}

static void
set_member(struct pmci_pmc_group *group, uint32_t index, struct pmci_pmc *pmc)
{
	group->members[index] = pmc;
	pmc->group = group;
	pmc->index = index;
}

void
pmci_pmc_group_drop(struct pmci_pmc *pmc)
{
	struct pmci_pmc_group *group = pmc->group;

	if (pmc->index == 0)
		group->has_leader = false;
	group->nmembers--;
	for (uint32_t i = pmc->index; i < group->nmembers; i++)
		set_member(group, i, group->members[i + 1]);
	pmc->group = NULL;
	if (group->nmembers == 0)
		pmci_pmc_group_release(group);
}

static struct pmci_pmc_group *
look_up(uint32_t id)
{
	struct pmci_pmc_group *group = id != 0 ? pmci_pmc_groups : NULL;

	while (group != NULL && group->group_id != id)
		group = group->next;
	return group;
}

static int
create(uint32_t *id)
{
	static uint32_t last;
	static bool wrapped;
	struct pmci_pmc_group *group;

	if (id == NULL)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
	if ((group = pmci_pmc_group_create()) == NULL)
		return -1;
	do
		wrapped |= ++last == 0;
	while (last == 0 || (wrapped && look_up(last) != NULL));
	*id = group->group_id = last;
	return 0;
}

int
pmc_group_create(uint32_t *groupid)
{
	pmci_owner_enter();
	return pmci_owner_leave(create(groupid));
}

static struct pmci_pmc_group *
find_uncommitted(uint32_t id)
{
	struct pmci_pmc_group *group = look_up(id);

	if (group == NULL)
		(void)pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "there is no group %u", id);
	else if (group->committed)
		(void)pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "group %u is already committed", id);
	else
		return group;
	return NULL;
}

static int
add(uint32_t group_id, pmc_id_t id, bool leader)
{
	struct pmci_pmc_group *group = find_uncommitted(group_id);
	struct pmci_pmc *pmc = group != NULL ? pmci_owner_find(id) : NULL;
	uint32_t index;

	if (pmc == NULL)
		return -1;
	if (!(pmc->flags & PMC_F_GROUP_DEFER))
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "PMC %#x is not from pmc_allocate_group()", id);
	if (pmc->group == group)
		return !leader ?
		    0 :
		    pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			"PMC %#x is already in group %u", id, group_id);
	if (pmc->group != NULL)
		return pmci_fail(EBUSY, PMC_CAUSE_USAGE,
		    "PMC %#x is in group %u", id, pmc->group->group_id);
	if (leader && group->has_leader)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "group %u already has a leader", group_id);
	if (group->nmembers == PMC_GROUP_MAX_MEMBERS)
		return pmci_fail(E2BIG, PMC_CAUSE_USAGE,
		    "a group has at most %d members", PMC_GROUP_MAX_MEMBERS);
	for (index = group->nmembers++; leader && index > 0; index--)
		set_member(group, index, group->members[index - 1]);
	set_member(group, index, pmc);
	group->has_leader |= leader;
	return 0;
}

int
pmc_group_add(uint32_t groupid, pmc_id_t pmcid, int leader)
{
	pmci_owner_enter();
	return pmci_owner_leave(add(groupid, pmcid, leader != 0));
}

static const char *
why_invalid(const struct pmci_pmc_group *group)
{
	const struct pmci_pmc *leader = group->members[0];

	if (group->nmembers == 0)
		return "it is empty";
	if (!group->has_leader)
		return "it has no leader";
	if (group_is_system(group) && (leader->flags & PMC_F_DESCENDANTS))
		return "PMC_F_DESCENDANTS is for process groups";
	for (uint32_t i = 1; i < group->nmembers; i++) {
		const struct pmci_pmc *pmc = group->members[i];

		if (PMC_IS_SYSTEM_MODE(pmc->mode) != group_is_system(group))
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
may_split(const struct pmci_pmc_group *group)
{
	return (group->members[0]->flags &
		   (PMC_F_GROUP_MUX | PMC_F_GROUP_NO_SPLIT)) ==
	    PMC_F_GROUP_MUX &&
	    !pmci_backend_wants_sampler(group);
}

/* Whether it fits an empty PMU: only the kernel knows each event's limits. */
static int
check_fit(const struct pmci_pmc_group *group)
{
	bool limited = false;

	if (may_split(group))
		return 0;
	if (pmci_pool_check_size(group) < 0)
		return -1;
	for (uint32_t i = 0; i < group->nmembers; i++)
		limited |= group->members[i]->limited;
	if (!limited ||
	    pmci_backend_try(group->members, group->nmembers,
		PMC_EVENT_MUX | PMC_EVENT_NO_SPLIT) == 0)
		return 0;
	if (pmc_last_error()->cause == PMC_CAUSE_NO_COUNTER)
		return pmci_recode(ENOSPC);
	if (pmc_last_error()->code == EINVAL)
		return pmci_recode(EOPNOTSUPP);
	return -1;
}

static int
commit(uint32_t group_id)
{
	struct pmci_pmc_group *group = find_uncommitted(group_id);
	const char *wrong;

	if (group == NULL)
		return -1;
	if ((wrong = why_invalid(group)) != NULL)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "group %u cannot be committed: %s", group_id, wrong);
	if (check_fit(group) < 0 ||
	    (!group_is_system(group) && pmci_pool_take_rows(group) < 0))
		return -1;
	group->committed = true;
	return 0;
}

int
pmc_group_commit(uint32_t groupid)
{
	pmci_owner_enter();
	return pmci_owner_leave(commit(groupid));
}
