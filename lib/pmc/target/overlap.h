/* Keeping a thread from being measured through two targets at once. */
#ifndef PMCI_TARGET_OVERLAP_H
#define PMCI_TARGET_OVERLAP_H

#include "pmc/kernel/tasks.h"
#include "pmc/target/target.h"

/* The open targets that some events are already attached to. */
struct pmci_target_list {
	/*
	 * The target after `previous', the first if that is NULL, or NULL at
	 * the end. Tells whether its events follow child processes.
	 */
	const struct pmci_target *(*next)(const void *arg,
	    const struct pmci_target *previous, bool *descendants);
	const void *arg;
};

/*
 * Fails with EEXIST if an open target is in the list already. If it is a
 * process with a live thread in the list, fails with `thread_error', unless
 * that is 0: counters document EBUSY, and samplers EEXIST.
 */
int pmci_overlap_check(const struct pmci_target_list *list,
    const struct pmci_target *target, int thread_error);
/*
 * The live target through which a task is measured, or NULL: its thread, its
 * process, or else the nearest ancestor whose descendants are followed.
 */
const struct pmci_target *pmci_overlap_find(
    const struct pmci_target_list *list, const struct pmci_task *task);

#endif
