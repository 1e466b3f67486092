/* The length and the fields of an x86-64 instruction, in Intel's terms. */
#ifndef ANALYSIS_CFI_X86_DECODE_H
#define ANALYSIS_CFI_X86_DECODE_H

#include "base/cursor.h"

enum { X86_INSTRUCTION_MAX = 15 };
/* Registers as instructions number them, which is not as DWARF does. */
enum { X86_RSP = 4, X86_RBP = 5, X86_NO_REGISTER = 0xff };

struct x86_instruction {
	uint8_t length;
	uint8_t
	    map; /* 0 for one-byte opcodes; 1 for 0F, 2 and 3 for 0F 38, 3A */
	uint8_t opcode;
	bool wide;   /* REX.W */
	bool direct; /* ModRM names the register `base', not memory */
	/* `base' is also the register within an opcode, such as PUSH's. */
	uint8_t reg, base, index;
	int32_t displacement;
	int64_t immediate;
};

/* False if the bytes are too few, or are no instruction of 64-bit mode. */
bool x86_decode(struct cursor code, struct x86_instruction *instruction);

#endif
