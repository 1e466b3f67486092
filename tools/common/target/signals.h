/* Signals as input to a poll loop, and the state that a command inherits. */
#ifndef TOOLS_TARGET_SIGNALS_H
#define TOOLS_TARGET_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

enum { SIGNALS_TOUCHED = 8 };

/* There is one in a process. */
struct signals {
	int fd; /* readable when signals_next() has something */
	sigset_t original_mask;
	struct sigaction original[SIGNALS_TOUCHED];
};

struct caught {
	int number;
	bool from_terminal; /* so the whole foreground group has had it */
};

/* Catches SIGCHLD, SIGUSR1 and SIGUSR2; makes failed writes return errors. */
int signals_open(struct signals *signals);
/*
 * Also catches SIGINT, SIGTERM and SIGHUP, which until now could end a set-up
 * that blocks. The third of them to arrive still ends the process.
 */
void signals_catch_stops(const struct signals *signals);
bool signals_next(const struct signals *signals, struct caught *caught);
/* For a child: all is as pmcstat found it. Async-signal-safe. */
void signals_restore(const struct signals *signals);

#endif
