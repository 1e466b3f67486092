/* Strings that are freed together. A zeroed struct of either kind is empty. */
#ifndef BASE_STRINGS_H
#define BASE_STRINGS_H

#include "base/table.h"

struct string_arena {
	struct string_block *newest;
	size_t bytes; /* allocated */
};

/* A copy of `length' bytes with a NUL after them; NULL if out of memory. */
const char *pmci_arena_copy(
    struct string_arena *arena, const char *text, size_t length);
void pmci_arena_free(struct string_arena *arena);

/* Each distinct string once, numbered from 0 in the order of arrival. */
struct string_set {
	const char **items;
	size_t count, capacity;
	size_t bytes; /* of the strings, with their NULs */
	struct table index;
	struct string_arena arena;
};

/* The string's index in `items'; TABLE_NONE if out of memory. */
uint32_t pmci_strings_index(struct string_set *set, const char *text);
/* Equal texts give equal pointers. NULL if out of memory. */
const char *pmci_strings_intern(struct string_set *set, const char *text);
void pmci_strings_free(struct string_set *set);

#endif
