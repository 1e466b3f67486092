#include "common/target/command.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/util/failure.h"

int
launcher_open(struct launcher *launcher)
{
	struct rlimit raised;

	launcher->environment = NULL;
	launcher->stdout_fd = STDOUT_FILENO;
	if (getrlimit(RLIMIT_NOFILE, &launcher->descriptors) != 0)
		return failure_set(FAILURE_SYSTEM,
		    "cannot read the descriptor limit: %s", strerror(errno));
	raised = launcher->descriptors;
	raised.rlim_cur = raised.rlim_max;
	(void)setrlimit(RLIMIT_NOFILE, &raised);
	return signals_open(&launcher->signals);
}

static _Noreturn void
await_release(int gate, const struct launcher *launcher, char *const *argv)
{
	char go;
	int cause;

	signals_restore(&launcher->signals);
	if (launcher->stdout_fd != STDOUT_FILENO)
		(void)dup2(launcher->stdout_fd, STDOUT_FILENO);
	(void)setrlimit(RLIMIT_NOFILE, &launcher->descriptors);
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		(void)execvpe(argv[0], argv,
		    launcher->environment != NULL ? launcher->environment :
						    environ);
		cause = errno;
		(void)send(gate, &cause, sizeof(cause), MSG_NOSIGNAL);
	}
	_exit(STATUS_CANNOT_RUN);
}

static int
cannot_start(const char *name, int cause)
{
	return failure_set(FAILURE_SYSTEM,
	    "cannot start a process for \"%s\": %s%s", name, strerror(cause),
	    cause == EMFILE ? "; raise the limit with ulimit -n" : "");
}

int
command_hold(
    struct command *command, const struct launcher *launcher, char *const *argv)
{
	sigset_t all, ours;
	int ends[2], cause;
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return cannot_start(argv[0], errno);
	/* Our handlers must not run in the child. */
	(void)sigfillset(&all);
	(void)pthread_sigmask(SIG_SETMASK, &all, &ours);
	pid = fork();
	if (pid == 0) {
		(void)close(ends[0]);
		await_release(ends[1], launcher, argv);
	}
	cause = errno;
	(void)pthread_sigmask(SIG_SETMASK, &ours, NULL);
	(void)close(ends[1]);
	if (pid < 0) {
		(void)close(ends[0]);
		return cannot_start(argv[0], cause);
	}
	*command = (struct command) { .state = COMMAND_HELD,
		.name = argv[0],
		.pid = pid,
		.gate = ends[0] };
	return 0;
}

static void
note_end(struct command *command, int status)
{
	command->state = COMMAND_ENDED;
	command->status = WIFSIGNALED(status) ?
	    STATUS_SIGNAL + WTERMSIG(status) :
	    WEXITSTATUS(status);
}

static void
reap(struct command *command)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(command->pid, &status, 0)) > 0)
		note_end(command, status);
}

int
command_release(struct command *command)
{
	int cause = 0;

	/* The exec closes the other end; only a failure sends anything. */
	if (send(command->gate, "", 1, MSG_NOSIGNAL) == 1)
		(void)!TEMP_FAILURE_RETRY(
		    read(command->gate, &cause, sizeof(cause)));
	(void)close(command->gate);
	command->state = COMMAND_RUNNING;
	if (cause == 0)
		return 0;
	reap(command);
	return failure_of_command(
	    cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN,
	    "cannot run \"%s\": %s%s", command->name, strerror(cause),
	    cause == ENOENT && strchr(command->name, ' ') != NULL ?
		"; give the command and its arguments without quotes" :
		"");
}

bool
command_died_held(const struct command *command)
{
	siginfo_t info = { 0 };

	return waitid(P_PID, (id_t)command->pid, &info,
		   WEXITED | WNOHANG | WNOWAIT) == 0 &&
	    info.si_pid != 0;
}

void
command_cancel(struct command *command)
{
	if (command->state != COMMAND_HELD)
		return;
	(void)kill(command->pid, SIGKILL);
	(void)close(command->gate);
	reap(command);
}

void
command_poll(struct command *command, struct accounting *accounting)
{
	int status;

	if (command->state == COMMAND_RUNNING &&
	    accounting_reap(accounting, &status))
		note_end(command, status);
}

void
command_signal(const struct command *command, struct caught caught)
{
	/* A hang-up goes to the session's leader alone. */
	const bool has_had_it = caught.from_terminal &&
	    caught.number == SIGINT && getpgid(command->pid) == getpgrp();

	if (command->state == COMMAND_RUNNING && !has_had_it)
		(void)kill(command->pid, caught.number);
}
