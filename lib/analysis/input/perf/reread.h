/* Reads again, from a plain file, the records that memory could not hold. */
#ifndef ANALYSIS_INPUT_PERF_REREAD_H
#define ANALYSIS_INPUT_PERF_REREAD_H

#include "analysis/input/source.h"

struct recall;

/* NULL if out of memory. The caller frees it with free(). */
struct recall *recall_create(const struct source *source);
/* At most 65,535 bytes, valid until the next call; or NULL. */
const uint8_t *recall_bytes(
    struct recall *recall, uint64_t offset, size_t size);

#endif
