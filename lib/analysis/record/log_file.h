/* One log on its way to a file, pipe or socket. */
#ifndef ANALYSIS_RECORD_LOG_FILE_H
#define ANALYSIS_RECORD_LOG_FILE_H

#include <libpmc/record.h>
#include <stdbool.h>

struct log_file;

/*
 * `name' is a path, "-" or HOST:PORT. An older file stays until publishing. One
 * named *.zst is compressed in any case.
 */
struct log_file *log_file_open(const char *name, bool compressed);
/* Puts the log in its place, where it can be read as it grows. Idempotent. */
int log_file_publish(struct log_file *file);
int log_file_add(struct log_file *file, const struct pmc_record *record);
/* Afterwards a reader gets every record so far, even if we are killed. */
int log_file_flush(struct log_file *file);
/* Bytes stored so far. */
uint64_t log_file_size(const struct log_file *file);
/* Flushes and frees. */
int log_file_close(struct log_file *file);
/* Frees it, and keeps the last failure. An unpublished log is removed. */
void log_file_abandon(struct log_file *file);

#endif
