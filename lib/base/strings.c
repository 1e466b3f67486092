#include "base/strings.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/macros.h"

struct string_block {
	struct string_block *older;
	size_t used, size;
	char text[];
};

const char *
pmci_arena_copy(struct string_arena *arena, const char *text, size_t length)
{
	struct string_block *block = arena->newest;
	char *copy;

	if (block == NULL || block->size - block->used <= length) {
		const size_t size =
		    length + 1 + min_u64(arena->bytes + 128, 65536);

		block = malloc(sizeof(*block) + size);
		if (block == NULL)
			return NULL;
		*block = (struct string_block) { arena->newest, 0, size };
		arena->newest = block;
		arena->bytes += size;
	}
	copy = block->text + block->used;
	memcpy(copy, text, length);
	copy[length] = '\0';
	block->used += length + 1;
	return copy;
}

void
pmci_arena_free(struct string_arena *arena)
{
	while (arena->newest != NULL) {
		struct string_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	arena->bytes = 0;
}

uint32_t
pmci_strings_index(struct string_set *set, const char *text)
{
	const size_t length = strlen(text);
	const uint64_t key = hash_bytes(text, length, 0);
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(&set->index, key, &step)) != TABLE_NONE)
		if (strcmp(set->items[at], text) == 0)
			return at;
	if (!ARRAY_RESERVE(set->items, set->capacity, set->count + 1) ||
	    (text = pmci_arena_copy(&set->arena, text, length)) == NULL ||
	    !table_add(&set->index, key, (uint32_t)set->count))
		return TABLE_NONE;
	set->bytes += length + 1;
	set->items[set->count] = text;
	return (uint32_t)set->count++;
}

const char *
pmci_strings_intern(struct string_set *set, const char *text)
{
	const uint32_t at = pmci_strings_index(set, text);

	return at != TABLE_NONE ? set->items[at] : NULL;
}

void
pmci_strings_free(struct string_set *set)
{
	free(set->items);
	table_free(&set->index);
	pmci_arena_free(&set->arena);
	*set = (struct string_set) { 0 };
}
