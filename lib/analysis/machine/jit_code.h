/*
 * A process's generated code. Where several functions have held an address, a
 * sample there is placed in an image of its generation, and so keeps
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
 * the perf map; or NULL.
 */
const struct symbol *jit_function(struct image *image, uint64_t address);
/* The newest at the address in what has been read of the perf map, or NULL. */
const struct symbol *jit_listed_function(
    const struct image *image, uint64_t address);

/* Made when first asked for. NULL if its files are not to be trusted here. */
struct jit_source *process_jit_source(
    struct machine *machine, struct process *process);

/* The body of a LINE record, which points into both arguments. */
struct pmc_record_symbol jit_line_body(
    const struct symbol *function, const struct jit_line *line);
int jit_apply_line(struct machine *machine, const struct pmc_record *record);
/* The source file at an address of a function, or NULL; sets *line if given. */
const char *jit_logged_line(const struct image *image,
    const struct symbol *function, uint64_t address, uint32_t *line);

#endif
