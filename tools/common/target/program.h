/* The file that a command's name leads to. */
#ifndef TOOLS_TARGET_PROGRAM_H
#define TOOLS_TARGET_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

/* Searches as execvp(3) does. A name with a slash is its own path. */
bool program_find(const char *name, char path[PATH_MAX]);
/*
 * Fails if the kernel would drop a process's counters as it ran the program,
 * which would leave counts that look exact and are not.
 */
int program_check_measurable(const char *name);

#endif
