/* Growing arrays, kept as a pointer, a count and a capacity. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/*
 * Makes room for `need' items; `items' is the address of the array's pointer.
 * Out of memory, returns false and leaves the array as it was.
 */
static inline bool
array_reserve(void *items, size_t *capacity, size_t need, size_t item_size)
{
	size_t grown = *capacity < 8 ? 8 : *capacity + *capacity / 2;
	void *memory;

	if (need <= *capacity)
		return true;
	if (grown < need)
		grown = need;
	memcpy(&memory, items, sizeof(memory));
	memory = reallocarray(memory, grown, item_size);
	if (memory == NULL)
		return false;
	memcpy(items, &memory, sizeof(memory));
	*capacity = grown;
	return true;
}

#define ARRAY_RESERVE(items, capacity, need) \
	array_reserve(&(items), &(capacity), need, sizeof(*(items)))

#endif
