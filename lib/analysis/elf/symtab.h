/* The entries of an ELF symbol table, of either class and byte order. */
#ifndef ANALYSIS_ELF_SYMTAB_H
#define ANALYSIS_ELF_SYMTAB_H

#include "analysis/elf/binary.h"

/* False past the table's end. */
bool symtab_entry(const struct binary *binary, const struct section *table,
    uint64_t index, GElf_Sym *entry);

#endif
