/*
 * Errors and warnings of the analysis code and the tools. A failing function
 * records why and returns -1 or NULL; only a tool's main() prints and exits.
 * The record is apart from pmc_last_error(), so that it outlasts the libpmc
 * calls that clean up after the failure.
 */
#ifndef ANALYSIS_UTIL_FAILURE_H
#define ANALYSIS_UTIL_FAILURE_H

#include "base/error.h"
#include "base/macros.h"

enum failure_kind {
	FAILURE_NONE,
	FAILURE_USAGE,
	FAILURE_BAD_INPUT,
	FAILURE_NO_INPUT,
	FAILURE_UNSUPPORTED,
	FAILURE_INTERNAL, /* or memory ran out */
	FAILURE_SYSTEM,
	FAILURE_CANNOT_CREATE,
	FAILURE_IO,
	FAILURE_COMMAND /* the measured command did not run, or end well */
};

struct failure {
	enum failure_kind kind;
	int command_status; /* with FAILURE_COMMAND, as a shell would give it */
	char text[PMCI_ERROR_TEXT_MAX]; /* may hold any bytes */
};

/* The text names the cause, then after "; " the remedy. Each returns -1. */
int failure_set(enum failure_kind kind, const char *format, ...)
    PRINTF_LIKE(2, 3);
int failure_of_command(int status, const char *format, ...) PRINTF_LIKE(2, 3);
int failure_no_memory(void);
/* Takes over pmc_last_error(). */
int failure_from_pmc(enum failure_kind kind);
/* Makes a copy, perhaps from another thread, the last failure again. */
int failure_restore(const struct failure *copy);

/* The calling thread's last failure, and two of its fields. */
const struct failure *failure_last(void);
const char *failure_text(void);
enum failure_kind failure_kind(void);

/* Warnings go to the handler, from any thread; with none they are dropped. */
void warning(const char *format, ...) PRINTF_LIKE(1, 2);
void warning_set_handler(void (*handler)(const char *text));

#endif
