/* A machine's processes, and the code that each has mapped. */
#ifndef ANALYSIS_MACHINE_PROCESS_H
#define ANALYSIS_MACHINE_PROCESS_H

#include "analysis/machine/image_file.h"
#include "analysis/machine/state.h"

/* Valid until a process is next added or removed. NULL if unknown. */
static inline struct process *
process_find(const struct machine *machine, int32_t pid)
{
	return task_table_find(&machine->processes, pid);
}

/* i is below machine->processes.count. */
static inline struct process *
process_at(const struct machine *machine, size_t i)
{
	return task_table_at(&machine->processes, i);
}

static inline bool
process_runs(const struct process *process, enum runtime runtime)
{
	return (process->runtimes >> runtime & 1) != 0;
}

/* Each sets *process to NULL if the machine is full, and returns 0. */
int process_begin(struct machine *machine, const struct pmc_record *record,
    struct process **process);
int process_find_or_begin(struct machine *machine,
    const struct pmc_record *record, struct process **process);
void process_end(struct machine *machine, struct process *process);
void process_remove(struct machine *machine, struct process *process);

/* Opens the file of a new mapping, to learn where its addresses lie. */
void mapping_find_bias(struct mapping *mapping);

/* The code mapped at an address, with its bias known; or NULL. */
static inline const struct mapping *
process_mapping(const struct process *process, uint64_t address)
{
	struct mapping *mapping =
	    process != NULL ? space_next(process->space, address) : NULL;

	if (mapping == NULL || mapping->start > address)
		return NULL;
	if (mapping->state == MAPPING_NEW)
		mapping_find_bias(mapping);
	return mapping->state != MAPPING_NOT_CODE ? mapping : NULL;
}

#endif
