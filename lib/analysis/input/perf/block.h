/* Pieces of the input, which last for as long as someone holds them. */
#ifndef ANALYSIS_PERF_BLOCK_H
#define ANALYSIS_PERF_BLOCK_H

#include <stddef.h>
#include <stdint.h>

enum { BLOCK_BYTES = 320 << 10 };

struct block {
	struct block_pool *pool;
	struct block *next_spare;
	size_t holds;
	uint8_t data[BLOCK_BYTES];
};

/* A zeroed struct is empty. One thread at a time. */
struct block_pool {
	struct block *spare;
	size_t used;
};

/* A block that is held once, or NULL if out of memory. */
struct block *block_get(struct block_pool *pool);
/* Takes NULL. */
void block_release(struct block *block);
/* Every block must have been released. */
void block_pool_free(struct block_pool *pool);

#endif
