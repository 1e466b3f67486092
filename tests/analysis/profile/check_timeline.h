/* Aborts unless a timeline, and what is made from it, is as its header says. */
#ifndef TEST_CHECK_TIMELINE_H
#define TEST_CHECK_TIMELINE_H

#include "analysis/profile/timeline.h"
#include "analysis/view/process_tree.h"
#include "analysis/view/waits.h"
#include "support/must.h"

static inline void
check_intervals(const struct profile *p)
{
	const struct timeline *line = p->timeline;

	for (size_t i = 0; i < line->nintervals; i++) {
		const struct timeline_interval *at = &line->intervals[i];
		const struct timeline_task *task = &line->tasks[at->task];

		MUST(at->task < line->ntasks && at->state < TASK_STATES);
		MUST(at->start_ns < at->end_ns);
		MUST(at->start_ns ==
		    (i > 0 && at[-1].task == at->task ? at[-1].end_ns :
							task->start_ns));
		MUST((i + 1 < line->nintervals && at[1].task == at->task) ||
		    at->end_ns == task->end_ns);
		MUST(at->waker == PROFILE_NONE || at->waker < line->ntasks);
		MUST(at->stack == PROFILE_NONE || at->stack < p->nnodes);
		MUST(at->waker_stack == PROFILE_NONE ||
		    at->waker_stack < p->nnodes);
	}
}

static inline void
check_process_tree(const struct timeline *line)
{
	struct process_tree tree;
	uint64_t chain_ns = 0;

	MUST(process_tree_make(&tree, line) == 0 &&
	    process_tree_find_chain(&tree, line) == 0);
	for (size_t i = 0; i < tree.count; i++) {
		const struct process_row *row = &tree.rows[i];

		MUST(row->task != NULL && row->start_ns <= row->end_ns);
		MUST(row->depth == 0 ||
		    (row->parent < i &&
			tree.rows[row->parent].depth == row->depth - 1));
		chain_ns += row->chain_ns;
	}
	MUST(tree.chain_root == PROFILE_NONE ||
	    chain_ns ==
		tree.rows[tree.chain_root].end_ns -
		    tree.rows[tree.chain_root].start_ns);
	process_tree_free(&tree);
}

static inline void
check_wait_sums(const struct profile *p)
{
	const uint64_t waited_ns =
	    timeline_state_time(p->timeline, TASK_BLOCKED) +
	    timeline_state_time(p->timeline, TASK_RUNNABLE);
	struct wait_list list;

	MUST(wait_list_make(&list, p, &(struct wait_filter) { 0 }) == 0);
	for (int key = 0; key <= WAITS_BY_LOCK_AND_WAKER; key++) {
		struct wait_sums sums;
		uint64_t total_ns;

		MUST(wait_sums_make(&sums, &list, (enum wait_key)key) == 0);
		total_ns = sums.keyless.total_ns;
		for (size_t i = 0; i < sums.count; i++)
			total_ns += sums.sums[i].total_ns;
		MUST(total_ns == waited_ns || p->timeline->by_region);
		wait_sums_free(&sums);
	}
	wait_list_free(&list);
}

static inline void
check_timeline(const struct profile *p)
{
	const struct timeline *line = p->timeline;

	MUST(line->nsamples == p->quality.samples);
	for (size_t i = 0; i < line->nsamples; i++) {
		const struct timeline_sample *sample = &line->samples[i];

		MUST(
		    sample->task < line->ntasks && sample->entry < p->nentries);
		MUST(i == 0 || sample[-1].time_ns <= sample->time_ns);
	}
	for (size_t i = 0; i < line->ntasks; i++) {
		const struct timeline_task *task = &line->tasks[i];

		MUST(task->name != NULL && task->start_ns <= task->end_ns);
		MUST(task->process <= i);
		MUST(task->parent == PROFILE_NONE || task->parent < i);
	}
	for (size_t i = 0; i < line->nmarks; i++)
		MUST(line->marks[i].start_ns <= line->marks[i].end_ns);
	check_intervals(p);
	check_process_tree(line);
	check_wait_sums(p);
}

#endif
