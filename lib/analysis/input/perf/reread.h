/* Reads again, from a plain file, the records that memory could not hold. */
#ifndef ANALYSIS_INPUT_PERF_REREAD_H
#define ANALYSIS_INPUT_PERF_REREAD_H

#include "analysis/input/byte_source.h"

struct rereader;

/* NULL if out of memory. The caller frees it with free(). */
struct rereader *rereader_create(const struct input_source *source);
/* At most 65,535 bytes, valid until the next call; or NULL. */
const uint8_t *reread_bytes(
    struct rereader *rereader, uint64_t offset, size_t size);

#endif
