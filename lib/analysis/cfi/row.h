/* A row of the CFI table: how to get from a frame to its caller's. */
#ifndef ANALYSIS_CFI_ROW_H
#define ANALYSIS_CFI_ROW_H

#include <stddef.h>

#include "analysis/cfi/expression.h"

/* DWARF's numbers. */
enum {
	X86_FP = 6,
	X86_SP = 7,
	X86_PC = 16,
	I386_SP = 4,
	I386_FP = 5,
	I386_PC = 8,
	ARM64_FP = 29,
	ARM64_LR = 30,
	ARM64_SP = 31
};

/* CFA, the canonical frame address, is the caller's stack pointer. */
enum rule_base { FROM_CFA, FROM_REGISTER, FROM_EXPRESSION };

/* A value is base + offset, or what the stack holds there. */
struct register_rule {
	uint8_t base;
	uint8_t source; /* the register, or how many operations */
	uint8_t target; /* the register that it restores */
	bool load;
	int32_t offset; /* or the index of the first operation */
};

enum cfi_row_kind {
	ROW_NONE, /* unknown: follow the frame pointer */
	ROW_CALL,
	ROW_SIGNAL, /* the caller was interrupted, not calling */
	ROW_OUTERMOST,
	ROW_MAY_START,    /* outermost, if a thread's entry is just above it */
	ROW_SKIPS_CALLER, /* the frame pointer is its caller's: see go_rows.h */
	ROW_NO_CALLER     /* there is one, but nothing leads to it */
};

struct cfi_row {
	uint16_t kind, count;
	bool simple; /* every register is loaded from the CFA */
	/* The frame pointer points at a frame record, whatever the CFA's rule.
	 */
	bool has_record;
	bool inferred;     /* from the instructions, not from a table */
	bool never_called; /* the return address is its first byte */
	struct register_rule cfa, pc;
	struct register_rule saved[REGISTERS];
};

/* How much of the struct is in use. */
static inline size_t
cfi_row_size(const struct cfi_row *row)
{
	return offsetof(struct cfi_row, saved) +
	    row->count * sizeof(struct register_rule);
}

#endif
