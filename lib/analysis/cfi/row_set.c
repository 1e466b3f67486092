#include "analysis/cfi/row_set.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

uint32_t
cfi_row_set_intern(struct cfi_row_set *set, const struct cfi_row *row)
{
	const size_t size = cfi_row_size(row);
	const uint64_t key = hash_bytes(row, size, 0);
	const uint32_t at = table_get(&set->by_content, key);

	if (at != TABLE_NONE && memcmp(&set->items[at], row, size) == 0)
		return at;
	if (!ARRAY_RESERVE(set->items, set->capacity, set->count + 1))
		return TABLE_NONE;
	set->items[set->count] = *row;
	(void)table_set(&set->by_content, key, (uint32_t)set->count);
	return (uint32_t)set->count++;
}

void
cfi_row_set_clear(struct cfi_row_set *set)
{
	table_free(&set->by_content);
	free(set->items);
	*set = (struct cfi_row_set) { 0 };
}
