/*
 * A process's generated code. Where several functions have held an address, a
 * sample there is has_elf_addresses in an image of its generation, and so keeps
 * its name.
 */
#ifndef ANALYSIS_MACHINE_JIT_CODE_H
#define ANALYSIS_MACHINE_JIT_CODE_H

#include "analysis/machine/image_table.h"

/* The image that stands for the address now. NULL past a limit. */
struct image *jit_image_at(
    struct machine *machine, struct process *process, uint64_t address);
/*
 * The function that held the address in that generation, from the log or else
 * the perf map; or NULL. Any other source of JIT names belongs here.
 */
const struct symbol *jit_function(struct image *image, uint64_t address);
/* The newest at the address in what has been read of the perf map, or NULL. */
const struct symbol *jit_listed_function(
    const struct image *image, uint64_t address);

#endif
