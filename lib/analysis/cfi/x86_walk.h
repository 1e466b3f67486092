/*
 * A row for x86-64 code that has no CFI, found by following its instructions
 * forward until they show where the return address is. A frame pointer alone
 * skips the caller in a prologue, an epilogue, or a function with no frame.
 */
#ifndef ANALYSIS_CFI_X86_WALK_H
#define ANALYSIS_CFI_X86_WALK_H

#include "analysis/cfi/row.h"

struct x86_code {
	/* Copies code from an address on; returns how much there was. */
	size_t (*read)(void *arg, uint64_t address, uint8_t *to, size_t size);
	void *arg;
	/*
	 * A function is taken to have its whole frame when it calls. That has
	 * this size, with the return address and rbp at its top; or with 0, rbp
	 * points to those two.
	 */
	uint32_t frame_size;
	/* Unless this is set: then calls return, and take nothing off the
	 * stack. */
	bool through_calls;
	/*
	 * With that, for a C compiler's code. A call may never return, and be
	 * followed by another function; but the stack is aligned at each.
	 */
	bool compiled_c;
	bool after_call; /* the first address is a return address */
};

/* Fills the row: ROW_NONE if rbp is the way on. False if nothing showed it. */
bool x86_walk(
    const struct x86_code *code, uint64_t address, struct cfi_row *row);

#endif
