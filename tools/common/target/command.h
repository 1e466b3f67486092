/* The measured command: forked, then held before its exec until released. */
#ifndef TOOLS_TARGET_COMMAND_H
#define TOOLS_TARGET_COMMAND_H

#include <sys/resource.h>
#include <sys/types.h>

#include "common/accounting/accounting.h"
#include "common/target/signals.h"

enum { STATUS_CANNOT_RUN = 126, STATUS_NOT_FOUND = 127, STATUS_SIGNAL = 128 };

/* What pmcstat changes for itself, and puts back for each command. */
struct launcher {
	struct signals signals;
	struct rlimit descriptors;
	char **environment; /* the command's; NULL for ours */
	int stdout_fd;      /* the command's standard output */
};

enum command_state {
	COMMAND_NONE,
	COMMAND_HELD,
	COMMAND_RUNNING,
	COMMAND_ENDED
};

struct command {
	enum command_state state;
	const char *name;
	pid_t pid;
	int gate;   /* while held */
	int status; /* once ended: as a shell reports it */
};

int launcher_open(struct launcher *launcher);

/* A held command exits unrun if pmcstat dies. A released one runs on. */
int command_hold(struct command *command, const struct launcher *launcher,
    char *const *argv);
/* Returns after the exec, or fails with status 126 or 127. */
int command_release(struct command *command);
/* Whether something else has killed a command that is held. */
bool command_died_held(const struct command *command);
/* Ends a command that is still held; otherwise does nothing. */
void command_cancel(struct command *command);
/* Notes the command's end, if it has ended, and its orphans'. Never waits. */
void command_poll(struct command *command, struct accounting *accounting);
void command_signal(const struct command *command, struct caught caught);

#endif
