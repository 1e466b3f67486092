/* Makes a small ELF file in memory, for libdw, which reads nothing else. */
#ifndef ANALYSIS_ELF_IN_MEMORY_ELF_H
#define ANALYSIS_ELF_IN_MEMORY_ELF_H

#include "base/cursor.h"

struct elf_part {
	const char *name;
	struct cursor contents; /* all of it */
	uint64_t address;       /* 0 unless it would be loaded */
};

/* A 64-bit file of this machine's byte order, from malloc(); or NULL. */
void *elf_write(
    uint32_t machine, const struct elf_part *parts, size_t count, size_t *size);

#endif
