#include "analysis/machine/untouched_stack.h"

#include <unistd.h>

#include "analysis/symbols/process_memory.h"
#include "base/macros.h"
#include "base/table.h"

void
untouched_stack_read(struct untouched_stacks *stacks, int32_t pid,
    uint64_t start, uint64_t needed)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	const uint64_t key =
	    hash_mix(hash_mix((uint32_t)pid, start / page), needed / page);
	uint64_t *const recent = &stacks->recent[key % nitems(stacks->recent)];
	uint8_t byte;

	if (*recent == key)
		return;
	*recent = key;
	for (uint64_t i = start / page; i <= needed / page; i++)
		if (process_memory_read(pid, i * page, &byte, 1) == 0)
			break;
}
