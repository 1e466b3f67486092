#include "analysis/input/perf/block.h"

#include <stdlib.h>

struct input_block *
block_get(struct block_pool *pool)
{
	struct input_block *block = pool->spare;

	if (block != NULL)
		pool->spare = block->next_spare;
	else if ((block = aligned_alloc(BLOCK_ALIGNMENT, sizeof(*block))) ==
	    NULL)
		return NULL;
	block->pool = pool;
	block->references = 1;
	pool->used++;
	return block;
}

void
block_release(struct input_block *block)
{
	if (block == NULL || --block->references > 0)
		return;
	block->next_spare = block->pool->spare;
	block->pool->spare = block;
	block->pool->used--;
}

void
block_pool_free(struct block_pool *pool)
{
	while (pool->spare != NULL) {
		struct input_block *block = pool->spare;

		pool->spare = block->next_spare;
		free(block);
	}
}
