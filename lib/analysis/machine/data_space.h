/* What each process has mapped, executable or not, for naming data addresses.
 */
#ifndef ANALYSIS_MACHINE_DATA_SPACE_H
#define ANALYSIS_MACHINE_DATA_SPACE_H

#include "base/strings.h"
#include "base/task_table.h"

/* A zeroed struct is empty. */
struct data_spaces {
	struct task_table processes;
	struct string_set paths;
	size_t bytes, path_bytes;
	uint64_t excess; /* mappings left out, past the limits */
};

/* As the kernel last reported it. It reports neither munmap(2) nor mremap(2).
 */
struct data_mapping {
	uint64_t start, end, offset;
	const char *path; /* lives as long as the spaces */
};

/* Follows START, MAP, DATA_MAP, UNMAP, FORK and EXEC; ignores the rest. */
int data_spaces_apply(
    struct data_spaces *spaces, const struct pmc_record *record);
void data_spaces_forget(struct data_spaces *spaces, int32_t pid);
/* An address just below the stack is the stack's, which is about to grow. */
bool data_spaces_find(const struct data_spaces *spaces, int32_t pid,
    uint64_t address, struct data_mapping *found);
/* Sends a DATA_MAP record for every mapping. */
int data_spaces_replay(const struct data_spaces *spaces, uint64_t time_ns,
    pmc_record_fn *next, void *arg);
struct pmc_record data_mapping_record(
    const struct data_mapping *mapping, int32_t pid, uint64_t time_ns);
void data_spaces_warn_of_limit(struct data_spaces *spaces);
/* Leaves it empty. */
void data_spaces_free(struct data_spaces *spaces);

#endif
