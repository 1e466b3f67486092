#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "pmc/error/error.h"
#include "pmc/kernel/tasks.h"
#include "pmc/kernel/thread.h"

int
pmci_tasks_cover(pid_t pid, bool descendants, const struct pmci_cover *cover)
{
	if ((pid == 0 || pid == getpid()) && pmci_thread_prepare() < 0)
		return -1;
	for (int attempt = 0; attempt < 1000; attempt++) {
		struct pmci_task *before, *after = NULL;
		size_t nbefore, nafter = 0, known = 0;
		int rc = 0;

		if (pmci_tasks_list(pid, descendants, &before, &nbefore) < 0)
			return -1;
		for (size_t i = 0; rc == 0 && i < nbefore; i++)
			if (cover->open(cover->arg, &before[i]) < 0 &&
			    errno != ESRCH)
				rc = -1;
		if (rc == 0)
			rc = pmci_tasks_list(pid, descendants, &after, &nafter);
		for (size_t i = 0; i < nbefore && known < nafter; i++)
			known += before[i].tid == after[known].tid;
		free(before);
		free(after);
		if (rc == 0 && known == nafter)
			return 0;
		cover->undo(cover->arg);
		if (rc < 0) {
			errno = pmc_last_error()->code;
			return -1;
		}
	}
	return pmci_fail(EAGAIN, PMC_CAUSE_TARGET,
	    "process %d starts threads too fast to attach to", pid);
}
