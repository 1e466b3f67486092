/* Binary min-heaps in a caller's array. The least item is items[0]. */
#ifndef BASE_HEAP_H
#define BASE_HEAP_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Defines these for an array of `type', ordered by
 * bool precedes(const type *, const type *):
 *
 * name_push(items, count, item) adds to a heap of `count' items; the array has
 * room for one more.
 * name_replace_first(items, count, item) replaces the least of `count' items.
 * To remove the least, call name_replace_first(items, n - 1, items[n - 1]).
 */
#define HEAP_DEFINE(name, type, precedes)                                      \
	static inline void name##_push(                                        \
	    __typeof__(type) *items, size_t count, type item)                  \
	{                                                                      \
		size_t at = count;                                             \
                                                                               \
		for (; at > 0 && precedes(&item, &items[(at - 1) / 2]);        \
		     at = (at - 1) / 2)                                        \
			items[at] = items[(at - 1) / 2];                       \
		items[at] = item;                                              \
	}                                                                      \
                                                                               \
	static inline void name##_replace_first(                               \
	    __typeof__(type) *items, size_t count, type item)                  \
	{                                                                      \
		size_t at = 0;                                                 \
                                                                               \
		for (size_t child; (child = 2 * at + 1) < count; at = child) { \
			child += child + 1 < count &&                          \
			    precedes(&items[child + 1], &items[child]);        \
			if (!precedes(&items[child], &item))                   \
				break;                                         \
			items[at] = items[child];                              \
		}                                                              \
		items[at] = item;                                              \
	}

#endif
