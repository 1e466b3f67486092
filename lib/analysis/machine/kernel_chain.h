/*
 * The kernel's own walk of the user's frame pointers. It reads the live stack,
 * so it goes on where the copy ends: on a deep stack, or on another stack. It
 * gives return addresses alone, and is right only through frames that keep a
 * frame record: the caller's frame pointer, then the return address.
 */
#ifndef ANALYSIS_MACHINE_KERNEL_CHAIN_H
#define ANALYSIS_MACHINE_KERNEL_CHAIN_H

#include "analysis/cfi/expression.h"

struct kernel_chain {
	const uint64_t *returns; /* one for each record, innermost first */
	uint32_t count;
	uint64_t first_record; /* the sampled frame pointer */
	uint64_t address_mask;
};

/*
 * Drops the return addresses of the records that lie in the copy, checking each
 * against it. True if the next is that of the record at `record'. Otherwise the
 * kernel did not pass through that record, and the chain must not be used.
 */
bool kernel_chain_seek(
    struct kernel_chain *chain, struct stack_copy stack, uint64_t record);

#endif
