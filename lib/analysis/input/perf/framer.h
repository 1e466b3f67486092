/*
 * Cuts a stream of bytes into perf's records. They stay where they were read,
 * in blocks that last for as long as someone holds them.
 */
#ifndef ANALYSIS_PERF_FRAMER_H
#define ANALYSIS_PERF_FRAMER_H

#include <sys/types.h>

#include "analysis/input/perf/format.h"

enum { BLOCK_BYTES = 256 << 10 };

struct block {
	struct block_pool *pool;
	struct block *next_spare;
	size_t holds;
	uint8_t data[BLOCK_BYTES];
};

/* A zeroed struct is empty. */
struct block_pool {
	struct block *spare;
	size_t used;
};

void block_release(struct block *block);
/* Every block must have been released. */
void block_pool_free(struct block_pool *pool);

struct framer {
	struct block_pool *pool;
	bool swap;
	/* Gives some bytes from `offset' on; 0 if there are none now; or -1. */
	ssize_t (*fill)(void *arg, void *buffer, size_t size, uint64_t offset);
	void *arg;
	uint64_t offset; /* of the next byte to be handed out */

	struct block *block;
	size_t start, end; /* of the bytes in it that are not yet handed out */
};

/*
 * These return 1 with bytes of framer->block, which last until the next call
 * unless it is held; 0 if the bytes have run out; or -1. A record whose size is
 * impossible comes with a failed body.
 */
int framer_record(struct framer *framer, struct raw_record *raw);
/* Some of what trails a record: at least one byte, and at most *size. */
int framer_bytes(struct framer *framer, const uint8_t **data, uint64_t *size);

/* Whether it has the start of a record. */
bool framer_is_midway(const struct framer *framer);
void framer_free(struct framer *framer);

#endif
