#include "pmc/compat/attached.h"

#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/compat/backend.h"
#include "pmc/kernel/tasks.h"

/* 1 if it lives, 0 if not, and -1 with errno if procfs will not say. */
static int
look_at(pid_t pid, uint64_t *born)
{
	struct pmci_task_state state;

	*born = 0;
	if (pid == getpid())
		return 1;
	if (!pmci_task_state(pid, &state))
		return errno == ENOENT || errno == ESRCH ? 0 : -1;
	*born = state.born;
	/* A first thread that has ended is a zombie while the rest run on. */
	return (state.state != 'Z' && state.state != 'X') || state.threads > 1;
}

bool
pmci_attached_lives(const struct pmci_attached_process *target)
{
	uint64_t born;
	const int lives = look_at(target->pid, &born);

	/* A forked child knows its parent as a target with no time of birth. */
	return lives < 0 ||
	    (lives > 0 && (target->born == 0 || born == target->born));
}

int
pmci_attached_identify(pid_t pid, struct pmci_attached_process *target)
{
	const int lives = look_at(pid, &target->born), code = errno;

	target->pid = pid;
	if (lives > 0)
		return 0;
	if (lives == 0)
		return pmci_fail(
		    ESRCH, PMC_CAUSE_TARGET, "there is no process %d", pid);
	return pmci_fail(code,
	    code == EMFILE || code == ENFILE ? PMC_CAUSE_DESCRIPTORS :
					       PMC_CAUSE_IO,
	    "cannot read the state of process %d: %s", pid, strerror(code));
}

struct pmci_attached_process *
pmci_attached_find(const struct pmci_pmc_group *group,
    const struct pmci_attached_process *target)
{
	for (size_t i = 0; i < group->ntargets; i++)
		if (group->targets[i].pid == target->pid &&
		    group->targets[i].born == target->born)
			return &group->targets[i];
	return NULL;
}

static void
forget(struct pmci_pmc_group *group, struct pmci_attached_process *entry)
{
	*entry = group->targets[--group->ntargets];
}

/* A dead target's pid may have come round again. */
static void
drop_reused_pid(struct pmci_pmc_group *group, pid_t pid)
{
	for (size_t i = group->ntargets; i-- > 0;) {
		if (group->targets[i].pid != pid)
			continue;
		(void)pmci_backend_detach(group, pid);
		forget(group, &group->targets[i]);
	}
}

int
pmci_attached_add(struct pmci_pmc_group *group, pid_t pid)
{
	struct pmci_attached_process target;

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
pmci_attached_remove(
    struct pmci_pmc_group *group, struct pmci_attached_process *entry)
{
	if (pmci_backend_detach(group, entry->pid) < 0)
		return -1;
	forget(group, entry);
	return 0;
}

bool
pmci_attached_gone(const struct pmci_pmc_group *group)
{
	for (size_t i = 0; i < group->ntargets; i++)
		if (pmci_attached_lives(&group->targets[i]))
			return false;
	return group->was_attached;
}
