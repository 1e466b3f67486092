/* The kernel's tracepoints. */
#ifndef PMCI_KERNEL_TRACEFS_H
#define PMCI_KERNEL_TRACEFS_H

#include <stdint.h>

/*
 * A descriptor of the root of tracefs, or -1 with a cause and remedy that call
 * the event `name'. Where tracefs is not mounted, root gets a mount that is
 * attached nowhere: no namespace changes, and it goes with the descriptor.
 */
int pmci_tracefs_open(const char *name);

/* The id of "group/event", or -1 with errno alone. */
int64_t pmci_tracefs_id(int tracefs, const char *event);

/* The `format' file of "group/event", to be freed; or NULL with errno alone. */
char *pmci_tracefs_format(int tracefs, const char *event);

#endif
