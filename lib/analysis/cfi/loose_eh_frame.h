/* Rows from an .eh_frame that is in no file, as a JIT compiler writes them. */
#ifndef ANALYSIS_CFI_LOOSE_EH_FRAME_H
#define ANALYSIS_CFI_LOOSE_EH_FRAME_H

#include "analysis/cfi/row.h"

struct loose_eh_frame {
	const uint8_t *bytes; /* little-endian, with 64-bit addresses */
	size_t size;
	uint64_t address; /* that its relative addresses count from */
	uint32_t machine; /* ELF e_machine */
};

/* False if it is damaged, has no row there, or the row needs an expression. */
bool loose_eh_frame_row(
    const struct loose_eh_frame *table, uint64_t address, struct cfi_row *row);

#endif
