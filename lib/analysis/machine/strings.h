/* The strings that a machine hands out: each is kept, and demangled, once. */
#ifndef ANALYSIS_MACHINE_STRINGS_H
#define ANALYSIS_MACHINE_STRINGS_H

#include "analysis/machine/arena.h"
#include "base/table.h"

struct spelling {
	const char *text;
	const char *plain; /* NULL until asked for */
};

/* A zeroed struct is an empty set. */
struct spellings {
	struct spelling *items;
	size_t count, capacity;
	struct table index;
	struct string_store strings;
};

/* Both of its strings are NULL if out of memory. */
struct spelling spellings_add(
    struct spellings *spellings, const char *text, bool demangle);
void spellings_free(struct spellings *spellings);

#endif
