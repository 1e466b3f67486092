/*
 * A timeline's processes as a tree, with the chain that set the total time:
 * from the first process's exit, back through the children that each one waited
 * for.
 */
#ifndef ANALYSIS_VIEW_PROCESS_TREE_H
#define ANALYSIS_VIEW_PROCESS_TREE_H

#include "analysis/profile/timeline.h"

struct process_row {
	const struct timeline_task *task; /* its first thread */
	int32_t parent_pid;               /* or -1 */
	uint32_t parent; /* the row of its nearest ancestor, or PROFILE_NONE */
	uint32_t depth, threads;
	uint64_t start_ns, end_ns;
	uint64_t cpu_ns; /* without its children's; or PMC_TIME_UNKNOWN */
	bool exited, on_chain;
	uint64_t chain_ns; /* the part of the chain that is in no child of it */
};

/* Each row is followed by its descendants. Siblings come as they started. */
struct process_tree {
	struct process_row *rows;
	size_t count;
	uint32_t chain_root; /* a row, or PROFILE_NONE if there is no chain */
};

/* After a failure there is nothing to free. */
int process_tree_make(struct process_tree *tree, const struct timeline *line);
/* Marks the chain. A tree that lacks some processes would get a wrong one. */
int process_tree_find_chain(
    struct process_tree *tree, const struct timeline *line);
void process_tree_free(struct process_tree *tree);

#endif
