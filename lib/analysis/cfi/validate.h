/*
 * Checks CFI before libdw runs it. libdw allocates for whatever register an
 * instruction names, so a few damaged bytes would cost it gigabytes.
 */
#ifndef ANALYSIS_CFI_VALIDATE_H
#define ANALYSIS_CFI_VALIDATE_H

#include "analysis/elf/binary.h"

struct frames {
	const unsigned char *ident;
	Elf_Data data;
	bool eh; /* in the form of .eh_frame, not of .debug_frame */
	/* Rows of a function's start and its entry, each relative to `base'. */
	struct cursor index;
	uint64_t base, address;
	uint8_t *
	    sound; /* a bit for each row that has passed; the caller frees it */
};

/*
 * Finds the .eh_frame that libdw will use. With an index, its entries are left
 * to screen_address(). False if it is damaged.
 */
bool screen_eh_frame(const struct binary *binary, struct frames *frames);
bool screen_address(struct frames *frames, uint64_t address);
/* Call once libdw has unpacked the section. Hides discarded code from it. */
bool screen_debug_frame(
    const struct binary *binary, const struct section *section);

#endif
