#include "analysis/util/worker.h"

#include <sched.h>
#include <signal.h>

bool
helper_start(pthread_t *thread, void *(*work)(void *), void *arg)
{
	sigset_t all, before;
	cpu_set_t cpus;
	int error;

	/* It fails where there are more CPUs than the set can hold. */
	if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0 &&
	    CPU_COUNT(&cpus) < 2)
		return false;
	(void)sigfillset(&all);
	(void)pthread_sigmask(SIG_SETMASK, &all, &before);
	error = pthread_create(thread, NULL, work, arg);
	(void)pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error == 0;
}
