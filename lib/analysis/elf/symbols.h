/* The functions of one file or kernel: gathered, sorted once, then searched. */
#ifndef ANALYSIS_ELF_SYMBOLS_H
#define ANALYSIS_ELF_SYMBOLS_H

#include "analysis/elf/binary.h"
#include "base/strings.h"

/* A longer name is cut, so that it fits one record of a log. */
enum { SYMBOL_NAME_MAX = 4000, SYMBOLS_MAX = 1 << 21 };

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t rank; /* of several at one address, the highest is kept */
	const char *name;
};

/* It states no size: `size' is a bound, and it ends at the next symbol. */
#define SYMBOL_LABEL 0u

struct symbols {
	struct symbol *items;
	size_t count, capacity;
	uint64_t slide;   /* to add to their addresses */
	bool incomplete;  /* some were damaged, or past the limit */
	bool has_modules; /* of a kernel: some may be unloaded */
	/* What the names point into, beside the image's own file. */
	struct string_arena strings;
	struct binary *debug, *mini;
	void *cached;
	size_t cached_size;
};

void symbols_add(struct symbols *symbols, struct symbol symbol);
void symbols_sort(struct symbols *symbols);
/* The innermost that covers the address, or NULL. */
const struct symbol *symbols_find(
    const struct symbols *symbols, uint64_t address);
size_t symbols_bytes(const struct symbols *symbols);
void symbols_free(struct symbols *symbols);

/* The name without its version, such as @@GLIBC_2.34. */
void symbol_copy_name(
    const struct symbol *symbol, char name[SYMBOL_NAME_MAX + 1]);

#endif
