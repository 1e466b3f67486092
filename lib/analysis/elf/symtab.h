/* The entries of an ELF symbol table, of either class and byte order. */
#ifndef ANALYSIS_ELF_SYMTAB_H
#define ANALYSIS_ELF_SYMTAB_H

#include "analysis/elf/binary.h"

/* False past the table's end. */
bool symtab_entry(const struct binary *binary, const struct section *table,
    uint64_t index, GElf_Sym *entry);

struct symtab_walk {
	const struct binary *binary;
	const struct section *table;
	uint64_t index;
	bool damaged; /* the table is cut or too large, or a name was missing */
};

/* False if the file has no such table, or it is damaged. */
bool symtab_begin(struct symtab_walk *walk, const struct binary *binary,
    const char *section_name);
bool symtab_next(struct symtab_walk *walk, GElf_Sym *entry);
/* NULL if it lies outside the string table. */
const char *symtab_name(struct symtab_walk *walk, const GElf_Sym *entry);

/* Whether the file has a .symtab from which nothing seems to be stripped. */
bool symtab_is_unstripped(const struct binary *binary);
/* The ELF file packed in .gnu_debugdata (MiniDebugInfo), or NULL. */
struct binary *symtab_open_mini(const struct binary *binary);

#endif
