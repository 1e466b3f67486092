/* An image's unwinding rows: read through libdw, and kept by address. */
#ifndef ANALYSIS_CFI_ROWS_H
#define ANALYSIS_CFI_ROWS_H

#include <elfutils/libdw.h>

#include "analysis/cfi/heuristics.h"
#include "analysis/cfi/validate.h"
#include "analysis/machine/image.h"

/* Most rows hold for long stretches, so they are kept for whole blocks. */
enum { CFI_BLOCK = 64 };
#define CFI_MIXED (TABLE_NONE - 1)

struct cfi {
	/* Apart, the few return addresses stay in the CPU's cache. */
	struct table row_by_address[2];
	struct table row_by_block; /* for exact addresses; may be CFI_MIXED */
	struct table row_by_content, operations_by_content;
	struct cfi_row *rows; /* few, as most addresses share theirs */
	struct operation *operations;
	size_t nrows, row_capacity, noperations, operation_capacity;

	struct cfi_section frames;
	Dwarf_CFI *eh_frame, *debug_frame;
	Dwarf *dwarf;
	struct binary *debug_file;
	unsigned reads;
	bool debug_frame_opened;
};

const struct cfi_row *cfi_read_row(
    struct image *image, uint64_t address, bool exact);

/*
 * Never NULL; valid until the next call. `exact' is false if the address is one
 * less than a return address.
 */
static inline const struct cfi_row *
cfi_find_row(struct image *image, uint64_t address, bool exact)
{
	const struct cfi *cfi = image->cfi;
	uint32_t at = CFI_MIXED;

	if (cfi == NULL)
		return cfi_read_row(image, address, exact);
	if (exact)
		at = table_get(&cfi->row_by_block, address / CFI_BLOCK);
	if (at == CFI_MIXED)
		at = table_get(&cfi->row_by_address[exact], address);
	return at != TABLE_NONE ? &cfi->rows[at] :
				  cfi_read_row(image, address, exact);
}

size_t cfi_bytes(const struct cfi *cfi);
void cfi_free(struct cfi *cfi);

#endif
