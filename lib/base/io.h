/* Descriptors and files. Failures set errno and record nothing. */
#ifndef BASE_IO_H
#define BASE_IO_H

#include <sys/types.h>

/*
 * Writes at least one byte of `size' > 0, and returns how many; or -1. Waits
 * if a non-blocking descriptor is full, and retries after a signal.
 */
ssize_t pmci_write_some(int fd, const void *data, size_t size);
/* Repeats pmci_write_some() until all is written. Returns 0 or -1. */
int pmci_write_all(int fd, const void *data, size_t size);

/* Reads at most size - 1 bytes, and adds a NUL. Returns the length, or -1. */
ssize_t pmci_read_start(const char *path, char *text, size_t size);

/* $TMPDIR, or /tmp. */
const char *pmci_temporary_folder(void);
/* An unlinked file in that folder, open for reading and writing; or -1. */
int pmci_temporary_file(void);

#endif
