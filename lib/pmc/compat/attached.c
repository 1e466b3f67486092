#include "pmc/compat/attached.h"

#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/compat/backend.h"

int
pmci_attached_identify(pid_t pid, struct pmci_target *target)
{
	*target = pmci_process_target(pid);
	if (pmci_target_open(target, PMCI_TARGET_ANY_THREAD) < 0)
		return -1;
	return pmci_target_alive(target) ? 0 : pmci_target_gone(target);
}

struct pmci_target *
pmci_attached_find(
    const struct pmci_pmc_group *group, const struct pmci_target *target)
{
	for (size_t i = 0; i < group->ntargets; i++)
		if (group->targets[i].id == target->id &&
		    group->targets[i].start_time == target->start_time)
			return &group->targets[i];
	return NULL;
}

static void
remove_entry(struct pmci_pmc_group *group, struct pmci_target *entry)
{
	*entry = group->targets[--group->ntargets];
}

/* A dead target's pid may have been reused. */
static void
drop_reused_pid(struct pmci_pmc_group *group, pid_t pid)
{
	for (size_t i = group->ntargets; i-- > 0;) {
		if (group->targets[i].id != pid)
			continue;
		(void)pmci_backend_detach(group, pid);
		remove_entry(group, &group->targets[i]);
	}
}

int
pmci_attached_add(struct pmci_pmc_group *group, pid_t pid)
{
	struct pmci_target target;

	if (group->members[0]->flags & PMC_F_THREAD) {
		if (pid != getpid())
			return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
			    "PMC_F_THREAD measures the caller, not process %d",
			    pid);
		if (group->ntargets == 0)
			group->thread = gettid();
	}
	if (pmci_attached_identify(pid, &target) < 0)
		return -1;
	if (pmci_attached_find(group, &target) != NULL)
		return pmci_fail(EEXIST, PMC_CAUSE_USAGE,
		    "the PMC is already attached to process %d", pid);
	if (!ARRAY_RESERVE(
		group->targets, group->targets_capacity, group->ntargets + 1))
		return pmci_no_memory();
	drop_reused_pid(group, pid);
	if (pmci_backend_prepare(group) < 0 ||
	    pmci_backend_attach(group, pid) < 0)
		return -1;
	group->targets[group->ntargets++] = target;
	group->was_attached = true;
	return 0;
}

int
pmci_attached_remove(struct pmci_pmc_group *group, struct pmci_target *entry)
{
	if (pmci_backend_detach(group, entry->id) < 0)
		return -1;
	remove_entry(group, entry);
	return 0;
}

bool
pmci_attached_gone(const struct pmci_pmc_group *group)
{
	for (size_t i = 0; i < group->ntargets; i++)
		if (pmci_target_alive(&group->targets[i]))
			return false;
	return group->was_attached;
}
