#include "pmc/kernel/cleanup_process.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shell, so that the clean-up process holds no copy of a large caller's
 * memory. */
static const char script[] =
    "trap '' HUP INT TERM; cd /; read -r done && exit; n=0; "
    "until echo \"$1\"; do [ $((n += 1)) -lt 600 ] && sleep 0.1 || exit; done";

/* fork(), with no atfork handlers and no signal at the child's exit. */
static long
raw_fork(void)
{
	return syscall(SYS_clone, 0, 0, 0, 0, 0);
}

/* Other threads' locks are frozen here, so this makes only system calls. */
static _Noreturn void
exec_cleanup_shell(int input, int output, const char *line)
{
	const char *const argv[] = { "libpmc-keeper", "-c", script,
		"libpmc-keeper", line, NULL };
	const char *const envp[] = { "PATH=/usr/bin:/bin", NULL };
	const long child = raw_fork();

	if (child == 0) {
		const long in = syscall(SYS_fcntl, input, F_DUPFD, 3);
		const long out = syscall(SYS_fcntl, output, F_DUPFD, 3);

		(void)syscall(SYS_setsid);
		if (syscall(SYS_dup3, in >= 0 ? in : input, 0, 0) == 0 &&
		    syscall(SYS_dup3, out >= 0 ? out : output, 1, 0) == 1 &&
		    syscall(SYS_close_range, 2, ~0U, 0) == 0)
			(void)syscall(SYS_execve, "/bin/sh", argv, envp);
	}
	for (;;)
		(void)syscall(SYS_exit_group, child < 0);
}

int
pmci_cleanup_start(int file, const char *line)
{
	sigset_t all, before;
	int ends[2], status = 0, code;
	long child;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return -1;
	(void)sigfillset(&all);
	(void)pthread_sigmask(SIG_SETMASK, &all, &before);
	if ((child = raw_fork()) == 0)
		exec_cleanup_shell(ends[1], file, line);
	code = child < 0 ? errno : EAGAIN;
	if (child > 0)
		(void)TEMP_FAILURE_RETRY(
		    waitpid((pid_t)child, &status, __WALL));
	(void)pthread_sigmask(SIG_SETMASK, &before, NULL);
	(void)close(ends[1]);
	if (child > 0 && status == 0)
		return ends[0];
	(void)close(ends[0]);
	errno = code;
	return -1;
}

void
pmci_cleanup_release(int cleanup_fd, bool done)
{
	if (done)
		(void)send(cleanup_fd, "\n", 1, MSG_NOSIGNAL);
	(void)close(cleanup_fd);
}
