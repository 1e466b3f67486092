#include "common/target/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "analysis/util/failure.h"

enum { STOPS_TO_FORCE = 3 };

enum treatment { CATCH, STOP, IGNORE };

static const struct {
	int number;
	enum treatment treatment;
} touched[SIGNALS_TOUCHED] = { { SIGCHLD, CATCH }, { SIGUSR1, CATCH },
	{ SIGUSR2, CATCH }, { SIGINT, STOP }, { SIGTERM, STOP },
	{ SIGHUP, STOP }, { SIGPIPE, IGNORE }, { SIGXFSZ, IGNORE } };

/* A pipe, not signalfd(2): that needs the signals blocked in every thread. */
static int wake_fd = -1;
static _Atomic int stops;

static void
on_signal(int number, siginfo_t *info, void *context)
{
	const unsigned char message[2] = { (unsigned char)number,
		info->si_code == SI_KERNEL };
	const int saved = errno;

	(void)context;
	(void)!write(wake_fd, message, sizeof(message));
	errno = saved;
}

static void
on_stop(int number, siginfo_t *info, void *context)
{
	if (++stops >= STOPS_TO_FORCE) {
		(void)signal(number, SIG_DFL);
		(void)raise(number);
	}
	on_signal(number, info, context);
}

static void
install(int number, void (*handler)(int, siginfo_t *, void *))
{
	const struct sigaction action = { .sa_sigaction = handler,
		.sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	sigset_t set;

	(void)sigaction(number, &action, NULL);
	(void)sigemptyset(&set);
	(void)sigaddset(&set, number);
	(void)pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

int
signals_open(struct signals *signals)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
		return failure_set(
		    FAILURE_SYSTEM, "cannot make a pipe: %s", strerror(errno));
	signals->fd = ends[0];
	wake_fd = ends[1];
	(void)pthread_sigmask(SIG_SETMASK, NULL, &signals->original_mask);
	for (size_t i = 0; i < nitems(touched); i++) {
		(void)sigaction(touched[i].number, NULL, &signals->original[i]);
		if (touched[i].treatment == CATCH)
			install(touched[i].number, on_signal);
		else if (touched[i].treatment == IGNORE)
			(void)signal(touched[i].number, SIG_IGN);
	}
	return 0;
}

void
signals_catch_stops(const struct signals *signals)
{
	for (size_t i = 0; i < nitems(touched); i++) {
		/* A shell's & ignores SIGINT too, yet scripts go on to send it.
		 */
		const bool nohup = touched[i].number == SIGHUP &&
		    signals->original[i].sa_handler == SIG_IGN;

		if (touched[i].treatment == STOP && !nohup)
			install(touched[i].number, on_stop);
	}
}

bool
signals_next(const struct signals *signals, struct caught *caught)
{
	unsigned char message[2];

	if (read(signals->fd, message, sizeof(message)) != sizeof(message))
		return false;
	*caught = (struct caught) { message[0], message[1] != 0 };
	return true;
}

void
signals_restore(const struct signals *signals)
{
	for (size_t i = 0; i < nitems(touched); i++)
		(void)sigaction(touched[i].number, &signals->original[i], NULL);
	(void)pthread_sigmask(SIG_SETMASK, &signals->original_mask, NULL);
}
