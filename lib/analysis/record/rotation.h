/*
 * The names of rotated logs. The path "dir/run.pmc.zst" stands for files like
 * "dir/run-20261225T110000.123Z.pmc.zst", which sort by when they began.
 */
#ifndef ANALYSIS_RECORD_ROTATION_H
#define ANALYSIS_RECORD_ROTATION_H

#include <stdint.h>

/* The name for a log that begins at wall_ns; the caller frees it. */
char *rotation_name(const char *log_path, uint64_t wall_ns);
/* Removes all but the newest `keep' logs. A failure is only a warning. */
void rotation_prune(const char *log_path, uint32_t keep);

#endif
