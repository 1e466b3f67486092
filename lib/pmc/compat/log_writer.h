/*
 * Bytes on their way to a descriptor. A thread of its own does the writing, so
 * that a stalled reader blocks nobody else.
 */
#ifndef PMCI_COMPAT_LOG_WRITER_H
#define PMCI_COMPAT_LOG_WRITER_H

#include <stddef.h>

struct pmci_spool;

/* Takes its own reference to fd, which must be open for writing. */
struct pmci_spool *pmci_spool_create(int fd);
/* Takes over `data', which is from malloc(3). After a failure, drops it. */
void pmci_spool_put(struct pmci_spool *spool, void *data, size_t size);
size_t pmci_spool_pending(struct pmci_spool *spool);
/* The errno of the first failure, or 0. */
int pmci_spool_error(struct pmci_spool *spool);
void pmci_spool_fail(struct pmci_spool *spool, int code);

/*
 * Waits until all is written, or until a pipe or socket has taken nothing for
 * a second: its reader may be the caller.
 */
void pmci_spool_wait(struct pmci_spool *spool);
/* Frees it, at once or when the rest has been written. */
void pmci_spool_release(struct pmci_spool *spool);
/* In a forked child, which has no such thread: closes the descriptor. */
void pmci_spool_abandon(struct pmci_spool *spool);

#endif
