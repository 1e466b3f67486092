/*
 * Hands bytes, in order, to a function that runs on another core: copying a
 * large report into the kernel, or compressing it, takes as long as composing
 * it. Less than one block starts no thread.
 */
#ifndef ANALYSIS_UTIL_ASYNC_WRITER_H
#define ANALYSIS_UTIL_ASYNC_WRITER_H

#include <stddef.h>
#include <stdio.h>

typedef void relay_fn(void *arg, const void *data, size_t size);

struct relay;

/* NULL if out of memory. */
struct relay *relay_create(relay_fn *take, void *arg);
void relay_put(struct relay *relay, const void *data, size_t size);
/* Returns once all has been taken, and frees the relay. */
void relay_finish(struct relay *relay);

/*
 * A stream that is relayed to another, which stays open; NULL if out of memory.
 * fclose() fails, with its errno, if any write did.
 */
FILE *relay_open(FILE *target);

#endif
