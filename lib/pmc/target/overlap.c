#include "pmc/target/overlap.h"

#include <errno.h>

#include "base/error.h"

/* Ends a walk up the parents that pid reuse has turned into a loop. */
enum { ANCESTORS_MAX = 4096 };

/* A task's id or a cgroup's path may have passed to a new one. */
static bool
is_duplicate(const struct pmci_target *old, const struct pmci_target *target)
{
	return pmci_target_equal(old, target) && old->inode == target->inode &&
	    (!pmci_target_is_task(old) || pmci_target_alive(old));
}

int
pmci_overlap_check(const struct pmci_target_list *list,
    const struct pmci_target *target, int thread_error)
{
	const struct pmci_target *t = NULL;
	bool descendants;

	while ((t = list->next(list->arg, t, &descendants)) != NULL) {
		if (is_duplicate(t, target))
			return pmci_fail(EEXIST, PMC_CAUSE_USAGE,
			    "the events are already attached to that target");
		if (thread_error != 0 && target->kind == PMC_TARGET_PROCESS &&
		    t->kind == PMC_TARGET_THREAD && t->pid == target->pid &&
		    pmci_target_alive(t)) {
			(void)pmci_fail(thread_error, PMC_CAUSE_USAGE,
			    "thread %d of process %d would be counted twice",
			    t->id, t->pid);
			return pmci_remedy("detach the thread first");
		}
	}
	return 0;
}

const struct pmci_target *
pmci_overlap_find(
    const struct pmci_target_list *list, const struct pmci_task *task)
{
	pid_t pid = task->pid;

	for (int depth = 0; pid > 0 && depth < ANCESTORS_MAX; depth++) {
		const struct pmci_target *t = NULL;
		bool descendants, ancestors_matter = false;
		struct pmci_task_state state;

		while ((t = list->next(list->arg, t, &descendants)) != NULL) {
			const bool process = t->kind == PMC_TARGET_PROCESS;
			const bool includes = process ?
			    t->pid == pid && (depth == 0 || descendants) :
			    t->kind == PMC_TARGET_THREAD && t->id == task->tid;

			if (includes && pmci_target_alive(t))
				return t;
			ancestors_matter |= process && descendants;
		}
		if (!ancestors_matter || !pmci_task_state(pid, &state))
			break;
		pid = state.parent;
	}
	return NULL;
}
