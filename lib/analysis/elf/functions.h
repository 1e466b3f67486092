/* The functions among an ELF file's symbols. */
#ifndef ANALYSIS_ELF_FUNCTIONS_H
#define ANALYSIS_ELF_FUNCTIONS_H

#include "analysis/elf/symbols.h"

/* Adds .symtab, and if that is stripped .dynsym and MiniDebugInfo. */
void symbols_add_elf(struct symbols *symbols, const struct binary *binary);

#endif
