/*
 * The kernel's copy of a stack stops at the first page that was never touched,
 * as in a large buffer that is mostly unused. Reading such a page from outside
 * maps the shared page of zeros there, so later copies go through. That takes
 * no memory, and changes no byte.
 */
#ifndef ANALYSIS_MACHINE_UNTOUCHED_STACK_H
#define ANALYSIS_MACHINE_UNTOUCHED_STACK_H

#include <stdint.h>

/* Ends of copies that were lately dealt with. A zeroed struct is empty. */
struct untouched_stacks {
	uint64_t recent[64];
};

/* Reads the pages of a running process from `start' up to that of `needed'. */
void untouched_stack_read(struct untouched_stacks *stacks, int32_t pid,
    uint64_t start, uint64_t needed);

#endif
