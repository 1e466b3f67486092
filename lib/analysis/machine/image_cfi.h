/* An image's CFI, read as it is needed. Addresses are the image's own. */
#ifndef ANALYSIS_MACHINE_IMAGE_CFI_H
#define ANALYSIS_MACHINE_IMAGE_CFI_H

#include "analysis/cfi/rows.h"
#include "analysis/machine/image_file.h"

/* False if the image has no file, or out of memory. Else image->cfi is set. */
bool image_cfi_source(
    struct image *image, struct cfi_source *source, char root[PATH_MAX]);

/* NULL if there is no file to read it from. Valid until the next call. */
const struct cfi_row *image_read_row(
    struct image *image, uint64_t address, bool exact);

/* A function that has no symbol still has an entry in the unwind table. */
bool image_cfi_extent(
    struct image *image, uint64_t address, struct extent *extent);
/* How a log holds that: with its start in hex for a name. */
struct symbol symbol_nameless(
    const struct extent *extent, char name[SYMBOL_NAME_MAX + 1]);
/* Whether a symbol, perhaps from a log, was made by that. */
bool symbol_is_nameless(const struct symbol *symbol);

#endif
