/* A machine's images: one for each build of each file. */
#ifndef ANALYSIS_MACHINE_IMAGE_TABLE_H
#define ANALYSIS_MACHINE_IMAGE_TABLE_H

#include "analysis/machine/state.h"

/* Finds or adds the image that a MAP record names; *image may be NULL. */
int image_table_get(struct machine *machine, const struct process *process,
    const struct pmc_record *record, struct image **image);
/* The first image of a process's generated code, or NULL past a limit. */
struct image *process_jit_image(
    struct machine *machine, struct process *process);
/* One more image of a process's generated code, or NULL past a limit. */
struct image *image_table_add_jit(
    struct machine *machine, const struct process *process);
bool map_is_anonymous(const struct pmc_record_map *map);
/* Closes the gaps that freed images, set to NULL, have left. */
void image_table_reindex(struct machine *machine);

#endif
