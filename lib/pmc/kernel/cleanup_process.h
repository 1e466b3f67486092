/* A process that undoes something if its owner dies first, even by SIGKILL. */
#ifndef PMCI_KERNEL_CLEANUP_PROCESS_H
#define PMCI_KERNEL_CLEANUP_PROCESS_H

#include <stdbool.h>

/*
 * Once every copy of the returned descriptor is closed, the clean-up process
 * writes `line' to `file', retrying for a minute. It is no child of the caller,
 * who gets no SIGCHLD. Returns -1 with errno alone on failure.
 */
int pmci_cleanup_start(int file, const char *line);
/* Closes the descriptor. If `done', the clean-up process leaves without
 * writing. */
void pmci_cleanup_release(int cleanup_fd, bool done);

#endif
