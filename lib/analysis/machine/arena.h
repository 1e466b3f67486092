/* Strings that are freed together. A zeroed struct is an empty store. */
#ifndef ANALYSIS_MACHINE_ARENA_H
#define ANALYSIS_MACHINE_ARENA_H

#include <stddef.h>

struct string_store {
	struct string_block *newest;
	size_t bytes;
};

/* A copy of `length' bytes with a NUL after them; NULL if out of memory. */
const char *string_store_add(
    struct string_store *store, const char *text, size_t length);
void string_store_free(struct string_store *store);

#endif
