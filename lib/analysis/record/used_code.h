/*
 * For a log that keeps only some stacks of another: sends the MAP and SYMBOL
 * records that name those stacks, and the DATA_MAP records for their data, and
 * no others.
 */
#ifndef ANALYSIS_RECORD_USED_CODE_H
#define ANALYSIS_RECORD_USED_CODE_H

#include "analysis/machine/data_space.h"
#include "analysis/machine/machine.h"
#include "base/task_table.h"

struct used_code {
	pmc_record_fn *next;
	void *arg;
	struct task_table processes;    /* that have had a stack */
	struct used_address *addresses; /* in files, yet to be named */
	size_t naddresses, capacity;
	struct table seen;
	struct data_spaces data, sent_data; /* of the other log, and the new */
};

void used_code_init(struct used_code *used, pmc_record_fn *next, void *arg);
/*
 * Call it before passing on a record with a stack, which must be unwound. The
 * machine has followed the whole of the other log so far.
 */
int used_code_add_stack(struct used_code *used, struct machine *machine,
    const struct pmc_record *record);
/* Follows FORK and EXEC, and passes on each UNMAP, SYMBOL and LINE that
 * matters. */
int used_code_follow(struct used_code *used, const struct pmc_record *record);
/* Before a recording ends: sends the names in files, and forgets the rest. */
int used_code_flush(struct used_code *used, uint64_t time_ns);
void used_code_free(struct used_code *used);

#endif
