#include "analysis/machine/kernel_chain.h"

static void
drop_first(struct kernel_chain *chain)
{
	chain->returns++;
	chain->count--;
}

/*
 * At a uprobe on a function's entry, x86 kernels put the word on top of the
 * stack before the walk. False if it cannot be told whether this one did.
 */
static bool
drop_probed_return(struct kernel_chain *chain, struct stack_copy *stack)
{
	uint64_t top, first;

	if (chain->count == 0 || !stack_read(stack, stack->address, &top) ||
	    top != chain->returns[0])
		return true;
	if (!stack_read(stack, chain->first_record + stack_word(stack), &first))
		return false;
	if (first != top)
		drop_first(chain);
	return true;
}

bool
kernel_chain_seek(
    struct kernel_chain *chain, struct stack_copy stack, uint64_t record)
{
	uint64_t at = chain->first_record, pc;

	if (!drop_probed_return(chain, &stack))
		return false;
	for (; chain->count > 0; drop_first(chain)) {
		if (!stack_read(&stack, at + stack_word(&stack), &pc))
			return at == record;
		if (((pc ^ chain->returns[0]) & chain->address_mask) != 0 ||
		    !stack_read(&stack, at, &at))
			return false;
	}
	return false;
}
