/*
 * Checks CFI before libdw runs it. libdw allocates for whatever register an
 * instruction names, so a few damaged bytes would cost it gigabytes.
 */
#ifndef ANALYSIS_CFI_VALIDATE_SECTIONS_H
#define ANALYSIS_CFI_VALIDATE_SECTIONS_H

#include <elfutils/libdw.h>

#include "analysis/elf/binary.h"

struct cfi_section {
	const unsigned char *ident;
	Elf_Data data;
	bool eh; /* in the form of .eh_frame, not of .debug_frame */
	/* Pairs of a function's start and its FDE, each relative to `base'. */
	struct cursor index;
	uint64_t base, address;
	uint8_t *validated; /* a bit for each slot that has passed; the caller
			       frees it */
};

/*
 * Finds the .eh_frame that libdw will use. With an index, its entries are left
 * to cfi_validate_address(). False if it is damaged.
 */
bool cfi_validate_eh_frame(
    const struct binary *binary, struct cfi_section *frames);
bool cfi_validate_address(struct cfi_section *frames, uint64_t address);
/* Call once libdw has unpacked the section. Hides discarded code from it. */
bool cfi_validate_debug_frame(
    const struct binary *binary, const struct section *section);

/* The slot of the index that may hold an address, and the offset of its FDE. */
bool cfi_index_find(const struct cfi_section *frames, uint64_t address,
    size_t *slot, Dwarf_Off *offset);
/* How a CIE's FDEs give addresses: their size, or 0 if unknown; and DW_EH_PE.
 */
size_t cfi_address_size(
    const struct cfi_section *frames, const Dwarf_CIE *cie, uint8_t *encoding);

#endif
