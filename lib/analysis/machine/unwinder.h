/* One frame of a sampled stack, and the ways to step from it to its caller. */
#ifndef ANALYSIS_MACHINE_UNWINDER_H
#define ANALYSIS_MACHINE_UNWINDER_H

#include "analysis/cfi/row.h"
#include "analysis/machine/kernel_chain.h"
#include "analysis/machine/process.h"

/* A read this far past the copy is taken for garbage, not for a deep stack. */
#define STACK_BYTES_MAX (UINT64_C(8) << 20)

struct unwind_arch {
	unsigned machine; /* EM_* */
	unsigned sp, fp, pc;
	uint32_t preserved;    /* across a call */
	uint64_t address_mask; /* drops a pointer's signature */
	/* From the numbers of <asm/perf_regs.h> to DWARF's. */
	unsigned nsampled;
	uint8_t sampled[REGISTERS + 1];
};

struct unwinder {
	struct machine *machine;
	uint64_t time_ns; /* of the sample */
	const struct unwind_arch *arch;
	struct registers regs;
	struct stack_copy stack;
	uint64_t pc;
	bool exact;      /* pc is where it was stopped, not a return address */
	bool sp_guessed; /* it is only a lower bound */
	bool unchecked;  /* no table vouches that pc is a return address */
	const struct operation *operations; /* of the current row */

	struct kernel_chain kernel;
	bool joined; /* it follows `kernel', and knows no registers */
};

/* False if the sample's architecture is unknown, or it lacks registers. */
bool unwinder_begin(struct unwinder *w, struct machine *machine,
    const struct pmc_record *record);
/*
 * Moves to the caller, by the copy as far as that goes, and then by the
 * kernel's chain for as long as each frame is known to keep a frame record.
 */
bool unwinder_step(struct unwinder *w, const struct cfi_row *row,
    const struct process *process, const struct mapping *in);
/* For a frame pointer that is known to be sound, wherever it points. */
bool unwinder_step_by_record(struct unwinder *w);

#endif
