/* Names for the stubs of the procedure linkage table. */
#ifndef ANALYSIS_ELF_PLT_H
#define ANALYSIS_ELF_PLT_H

#include "analysis/elf/symbols.h"

/* Adds NAME@plt for each stub, to symbols that are sorted and stay so. */
void symbols_add_plt(struct symbols *symbols, const struct binary *binary);
bool section_is_plt(const struct section *section);

#endif
