/* CFI rows for a runtime's code, which no ELF file has tables for. */
#ifndef ANALYSIS_MACHINE_JIT_UNWIND_H
#define ANALYSIS_MACHINE_JIT_UNWIND_H

#include "analysis/cfi/row.h"
#include "analysis/machine/process.h"

/* A frame of a sample that is being unwound. */
struct jit_frame {
	struct machine *machine;
	struct process *process;
	const struct mapping *in;
	uint64_t time_ns;
	uint64_t pc, sp, fp; /* the last is 0 if unknown */
	bool exact; /* pc is where it was stopped, not a return address */
	const struct stack_copy *stack;
};

/* Whether jit_find_row() has a say on code that its file has no row for. */
static inline bool
jit_unwinds(const struct process *process, const struct mapping *in, bool exact)
{
	/* V8's built-ins were generated when it was built. */
	return in->image == NULL ||
	    (exact && process_runs(process, RUNTIME_NODE));
}

/*
 * A row without expressions, valid until the next call; ROW_NONE to follow the
 * frame pointer. NULL if the frame's caller is in doubt. For an interpreted
 * Java method, *address is changed to the one that stands for it.
 */
const struct cfi_row *jit_find_row(
    const struct jit_frame *frame, uint64_t *address);

#endif
