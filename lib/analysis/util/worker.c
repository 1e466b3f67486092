#include "analysis/util/worker.h"

#include <signal.h>

#include "base/macros.h"

int
worker_start(pthread_t *thread, void *(*work)(void *), void *arg)
{
	static const int own[] = { SIGBUS, SIGSEGV, SIGFPE, SIGILL, SIGPIPE,
		SIGXFSZ, SIGTTIN, SIGTTOU };
	sigset_t blocked, before;
	int error;

	(void)sigfillset(&blocked);
	for (size_t i = 0; i < nitems(own); i++)
		(void)sigdelset(&blocked, own[i]);
	(void)pthread_sigmask(SIG_BLOCK, &blocked, &before);
	error = pthread_create(thread, NULL, work, arg);
	(void)pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}
