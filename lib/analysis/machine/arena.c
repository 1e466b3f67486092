#include "analysis/machine/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

struct string_block {
	struct string_block *older;
	size_t used, size;
	char text[];
};

const char *
string_store_add(struct string_store *store, const char *text, size_t length)
{
	struct string_block *block = store->newest;
	char *copy;

	if (block == NULL || block->size - block->used <= length) {
		const size_t size =
		    length + 1 + min_u64(store->bytes + 128, 65536);

		block = malloc(sizeof(*block) + size);
		if (block == NULL)
			return NULL;
		*block = (struct string_block) { store->newest, 0, size };
		store->newest = block;
		store->bytes += size;
	}
	copy = block->text + block->used;
	memcpy(copy, text, length);
	copy[length] = '\0';
	block->used += length + 1;
	return copy;
}

void
string_store_free(struct string_store *store)
{
	while (store->newest != NULL) {
		struct string_block *block = store->newest;

		store->newest = block->older;
		free(block);
	}
	store->bytes = 0;
}
