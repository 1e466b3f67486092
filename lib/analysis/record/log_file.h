/* One log on its way to a file, pipe or socket, compressed if named *.zst. */
#ifndef ANALYSIS_RECORD_LOG_FILE_H
#define ANALYSIS_RECORD_LOG_FILE_H

#include <libpmc/record.h>

struct logfile;

/* `name' is a path, "-" or HOST:PORT. An older file stays until publishing. */
struct logfile *logfile_open(const char *name);
/* Puts the log in its place, where it can be read as it grows. Idempotent. */
int logfile_publish(struct logfile *file);
int logfile_add(struct logfile *file, const struct pmc_record *record);
/* Afterwards a reader gets every record so far, even if we are killed. */
int logfile_flush(struct logfile *file);
/* Bytes stored so far. */
uint64_t logfile_size(const struct logfile *file);
/* Flushes and frees. */
int logfile_close(struct logfile *file);
/* The same after another failure, which stands. Unpublished, it is removed. */
void logfile_abandon(struct logfile *file);

#endif
