/* Verifies whether this machine counts rightly. */
#ifndef TOOLS_VERIFY_VERIFY_H
#define TOOLS_VERIFY_VERIFY_H

#include <stdbool.h>
#include <stdio.h>

/*
 * Measures workloads whose true counts are known, and prints a row for each
 * check. Returns the status to exit with, or -1: 1 after a mismatch,
 * EX_UNAVAILABLE if nothing could be checked, and otherwise 0.
 */
int verify_machine(FILE *out, bool json);

#endif
