/* A frame's registers and stack, and the DWARF expressions that read them. */
#ifndef ANALYSIS_CFI_EXPRESSION_H
#define ANALYSIS_CFI_EXPRESSION_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The general registers of either architecture, by DWARF's numbers. */
enum { REGISTERS = 32, EXPRESSION_MAX = 64 };

struct registers {
	uint64_t values[REGISTERS];
	uint32_t known; /* a bit for each */
};

struct stack_copy {
	const uint8_t *bytes;
	uint64_t address, size;
	uint64_t missed; /* the last address that could not be read */
	bool narrow;     /* its words have 32 bits */
};

static inline uint64_t
stack_word(const struct stack_copy *stack)
{
	return stack->narrow ? sizeof(uint32_t) : sizeof(uint64_t);
}

static inline bool
stack_read(struct stack_copy *stack, uint64_t address, uint64_t *value)
{
	const uint64_t at = address - stack->address;
	uint32_t half;

	if (at >= stack->size || stack->size - at < stack_word(stack)) {
		stack->missed = address;
		return false;
	}
	if (stack->narrow) {
		memcpy(&half, stack->bytes + at, sizeof(half));
		*value = half;
	} else {
		memcpy(value, stack->bytes + at, sizeof(*value));
	}
	return true;
}

/* DW_OP_bregx is given as the DW_OP_breg that means the same. */
struct operation {
	uint64_t code, operand;
};

struct evaluation {
	const struct registers *registers;
	struct stack_copy *stack;
	uint64_t cfa;
};

/* False if it branches, or needs something that the sample does not hold. */
bool expression_evaluate(const struct operation *operations, size_t count,
    const struct evaluation *context, uint64_t *result);

#endif
