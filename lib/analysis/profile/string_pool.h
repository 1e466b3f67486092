/* Copies of strings, one of each. A zeroed struct is an empty pool. */
#ifndef ANALYSIS_PROFILE_STRING_POOL_H
#define ANALYSIS_PROFILE_STRING_POOL_H

#include "base/table.h"

struct string_pool {
	char **items;
	size_t count, capacity, bytes;
	struct table index;
};

/* Equal texts give equal pointers. NULL if out of memory. */
const char *string_pool_add(struct string_pool *pool, const char *text);
void string_pool_free(struct string_pool *pool);

#endif
