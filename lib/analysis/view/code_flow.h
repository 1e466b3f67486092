/* How often each instruction of a function ran, from a binary's counts. */
#ifndef ANALYSIS_VIEW_CODE_FLOW_H
#define ANALYSIS_VIEW_CODE_FLOW_H

#include "analysis/disasm/disassembler.h"
#include "analysis/view/code_counts.h"

enum {
	FLOW_FUNCTION_BYTES_MAX = 16 << 20,
	FLOW_SAMPLE_SCALE =
	    100 /* keeps the fractions of a long block's samples */
};

struct flow_instruction {
	uint64_t address;
	uint64_t target; /* of a direct jump or call; or CODE_ELSEWHERE */
	enum instruction_kind kind;
	bool starts_block;
	/* The samples at it, or the straight runs that start at it. */
	uint64_t observed;
	/*
	 * In proportion to how often it ran. Without branch records it is the
	 * mean of the samples at its basic block's instructions, scaled.
	 */
	uint64_t count;
	uint64_t fell_through; /* with branch records: into the next one */
};

struct code_flow {
	const struct code_counts *counts;
	struct disassembler disassembler;
	struct flow_instruction *items; /* of the function last read */
	size_t count, capacity;
};

/* Whatever the result, the flow is to be freed. */
int code_flow_open(struct code_flow *flow, const struct code_counts *counts);
/* Takes one of the counts' functions. One that is too large has no items. */
int code_flow_read(struct code_flow *flow, const struct code_count *function);
void code_flow_free(struct code_flow *flow);

#endif
