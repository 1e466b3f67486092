/* Libraries and programs that a running process has loaded from a memfd. */
#ifndef ANALYSIS_MACHINE_MEMFD_H
#define ANALYSIS_MACHINE_MEMFD_H

#include "analysis/elf/binary.h"

static inline bool
path_is_memfd(const char *path)
{
	return strncmp(path, "/memfd:", strlen("/memfd:")) == 0;
}

/* Whether a mapping is of an ELF file's code, and not of generated code. */
bool memfd_holds_elf(int32_t pid, const struct pmc_record_map *map);
/*
 * The file that is mapped at an address, by a descriptor that the process still
 * has. Failing that, what the loader mapped of it, which has the unwind tables
 * and the exported names. NULL if neither can be read.
 */
struct binary *memfd_open(int32_t pid, uint64_t address);

#endif
