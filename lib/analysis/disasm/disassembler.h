/* x86 and arm64 instructions: their text, and where control goes from each. */
#ifndef ANALYSIS_DISASM_DISASSEMBLER_H
#define ANALYSIS_DISASM_DISASSEMBLER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { INSTRUCTION_BYTES_MAX = 15, INSTRUCTION_TEXT_MAX = 128 };

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_JUMP,
	INSTRUCTION_CONDITIONAL_JUMP,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN,
	INSTRUCTION_INVALID /* one byte, or on arm64 four, that decode to none
			     */
};

struct instruction {
	enum instruction_kind kind;
	uint32_t size;
	bool has_target; /* it is a direct jump or call */
	uint64_t target;
	char text[INSTRUCTION_TEXT_MAX]; /* on x86, in AT&T syntax */
};

struct disassembler {
	void *decoder;
	bool arm64;
};

/*
 * For an ELF e_machine. Returns NULL, or the cause and remedy of its failure.
 * There is nothing to close. One thread at a time may decode.
 */
const char *disassembler_open(struct disassembler *d, uint32_t machine);
/* Decodes the first instruction of some bytes, of which it takes at least one.
 */
void disassemble(const struct disassembler *d, const uint8_t *code, size_t size,
    uint64_t address, struct instruction *insn);

#endif
