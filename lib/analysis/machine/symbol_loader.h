/*
 * Reading an image's symbols from every source that has some. It can take a
 * tenth of a second, so the slow part may run on another thread.
 */
#ifndef ANALYSIS_MACHINE_SYMBOL_LOADER_H
#define ANALYSIS_MACHINE_SYMBOL_LOADER_H

#include "analysis/elf/debug_file.h"
#include "analysis/machine/image_file.h"

/* A copy of what is needed of the image, whose file must stay open. */
struct symbol_load {
	const struct binary *binary;
	const char *path;
	char root[PATH_MAX];
	struct provenance from;
	bool kernel, live, has_elf_addresses, remote;
	bool kallsyms; /* worth reading */

	struct symbols *symbols; /* NULL if out of memory */
	const char *problem;
	bool from_kallsyms;
};

void symbol_load_prepare(
    struct symbol_load *load, struct image *image, bool remote);
/* Touches nothing but the load. */
void symbol_load_run(struct symbol_load *load);
/* Gives the image its symbols, and warns of what was wrong. */
void symbol_load_finish(struct symbol_load *load, struct image *image);

/* Among the symbols that are loaded. `start' is the image's own address. */
bool image_find_symbol(const struct image *image, uint64_t address,
    struct symbol *symbol, char name[SYMBOL_NAME_MAX + 1]);

#endif
