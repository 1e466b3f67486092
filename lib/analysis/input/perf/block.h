/* Pieces of the input, counted by reference. */
#ifndef ANALYSIS_INPUT_PERF_BLOCK_H
#define ANALYSIS_INPUT_PERF_BLOCK_H

#include <stddef.h>
#include <stdint.h>

enum { BLOCK_BYTES = 320 << 10, BLOCK_ALIGNMENT = 4096 };

struct block {
	/* The kernel copies fastest between like places in a page. */
	_Alignas(BLOCK_ALIGNMENT) uint8_t data[BLOCK_BYTES];
	struct block_pool *pool;
	struct block *next_spare;
	size_t references;
};

/* A zeroed struct is empty. One thread at a time. */
struct block_pool {
	struct block *spare;
	size_t used;
};

/* A block with one reference, or NULL if out of memory. */
struct block *block_get(struct block_pool *pool);
/* Drops a reference. Accepts NULL. */
void block_release(struct block *block);
/* Every block must have been released. */
void block_pool_free(struct block_pool *pool);

#endif
