/*
 * Errors and warnings of the analysis code and the tools. A failing function
 * records why and returns -1 or NULL; only a tool's main() prints and exits.
 */
#ifndef ANALYSIS_FAILURE_H
#define ANALYSIS_FAILURE_H

#include <sysexits.h>

#include "base/macros.h"

/* The text names the cause, then after "; " the remedy. Each returns -1. */
int fail(int exit_status, const char *format, ...) PRINTF_LIKE(2, 3);
int fail_no_memory(void);
/* Takes over pmc_last_error(). */
int fail_from_pmc(int exit_status);

/* The calling thread's last failure. The text may hold any bytes. */
const char *failure_text(void);
int failure_status(void);

/* Warnings go to the handler, from any thread; with none they are dropped. */
void warning(const char *format, ...) PRINTF_LIKE(1, 2);
void warning_set_handler(void (*handler)(const char *text));

#endif
