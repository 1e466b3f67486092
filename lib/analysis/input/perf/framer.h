/* Cuts a stream of bytes into perf's records, without copying them. */
#ifndef ANALYSIS_INPUT_PERF_FRAMER_H
#define ANALYSIS_INPUT_PERF_FRAMER_H

#include <sys/types.h>

#include "analysis/input/perf/block.h"
#include "analysis/input/perf/format.h"

struct framer {
	struct block_pool *pool;
	bool swap;
	/* Gives some bytes from `offset' on; 0 if there are none now; or -1. */
	ssize_t (*fill)(void *arg, void *buffer, size_t size, uint64_t offset);
	void *arg;
	uint64_t offset; /* of the next byte to be handed out */

	struct input_block *block;
	size_t start, end; /* of the bytes in it that are not yet handed out */
};

/*
 * These return 1 with bytes of framer->block, which last until the next call
 * unless it is held; 0 if the bytes have run out; or -1. A record whose size is
 * impossible comes with a failed body.
 */
int framer_record(struct framer *framer, struct perf_record *raw);
/* Some of what trails a record: at least one byte, and at most *size. */
int framer_bytes(struct framer *framer, const uint8_t **data, uint64_t *size);

/* Whether it has the start of a record. */
bool framer_is_midway(const struct framer *framer);
void framer_free(struct framer *framer);

#endif
