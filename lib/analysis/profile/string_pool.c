#include "analysis/profile/string_pool.h"

#include "base/array.h"

const char *
string_pool_add(struct string_pool *pool, const char *text)
{
	const size_t length = strlen(text);
	const uint64_t key = hash_bytes(text, length, 0);
	size_t step = 0;
	uint32_t at;
	char *copy;

	while ((at = table_next(&pool->index, key, &step)) != TABLE_NONE)
		if (strcmp(pool->items[at], text) == 0)
			return pool->items[at];
	if (!ARRAY_RESERVE(pool->items, pool->capacity, pool->count + 1))
		return NULL;
	copy = strdup(text);
	if (copy == NULL ||
	    !table_add(&pool->index, key, (uint32_t)pool->count)) {
		free(copy);
		return NULL;
	}
	pool->bytes += length + 1;
	return pool->items[pool->count++] = copy;
}

void
string_pool_free(struct string_pool *pool)
{
	for (size_t i = 0; i < pool->count; i++)
		free(pool->items[i]);
	free(pool->items);
	table_free(&pool->index);
	*pool = (struct string_pool) { 0 };
}
