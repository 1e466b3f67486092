/*
 * Bytes queued for a descriptor. A thread of its own does the writing, so
 * that a stalled reader blocks nobody else.
 */
#ifndef PMCI_COMPAT_LOG_WRITER_H
#define PMCI_COMPAT_LOG_WRITER_H

#include <stddef.h>

struct pmci_log_writer;

/* Takes its own reference to fd, which must be open for writing. */
struct pmci_log_writer *pmci_log_writer_create(int fd);
/* Takes over `data', which is from malloc(3). After a failure, drops it. */
void pmci_log_writer_put(
    struct pmci_log_writer *writer, void *data, size_t size);
size_t pmci_log_writer_pending(struct pmci_log_writer *writer);
/* The errno of the first failure, or 0. */
int pmci_log_writer_error(struct pmci_log_writer *writer);
void pmci_log_writer_fail(struct pmci_log_writer *writer, int code);

/*
 * Waits until all is written, or until a pipe or socket has taken nothing for
 * a second: its reader may be the caller.
 */
void pmci_log_writer_wait(struct pmci_log_writer *writer);
/* Frees it, at once or when the rest has been written. */
void pmci_log_writer_release(struct pmci_log_writer *writer);
/* In a forked child, which has no such thread: closes the descriptor. */
void pmci_log_writer_abandon(struct pmci_log_writer *writer);

#endif
