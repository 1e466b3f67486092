/* Pieces of the input, counted by reference. */
#ifndef ANALYSIS_INPUT_PERF_BLOCK_H
#define ANALYSIS_INPUT_PERF_BLOCK_H

#include <stddef.h>
#include <stdint.h>

enum { BLOCK_BYTES = 320 << 10, BLOCK_ALIGNMENT = 4096 };

struct input_block {
	/* The kernel copies fastest between like places in a page. */
	_Alignas(BLOCK_ALIGNMENT) uint8_t data[BLOCK_BYTES];
	struct block_pool *pool;
	struct input_block *next_spare;
	size_t references;
};

/* A zeroed struct is empty. One thread at a time. */
struct block_pool {
	struct input_block *spare;
	size_t used;
};

/* A block with one reference, or NULL if out of memory. */
struct input_block *block_get(struct block_pool *pool);
/* Drops a reference. Accepts NULL. */
void block_release(struct input_block *block);
/* Every block must have been released. */
void block_pool_free(struct block_pool *pool);

#endif
