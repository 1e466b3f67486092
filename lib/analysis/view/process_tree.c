#include "analysis/view/process_tree.h"

#include <stdlib.h>

#include "analysis/util/failure.h"
#include "base/macros.h"

/* From a child's EXIT record until its parent runs, on a busy machine. */
#define REAPING_NS (100 * NS_PER_MS)

/* One for each task, of which only those of first threads are used. */
struct process_node {
	struct process_row row; /* whose `parent' is a task */
	uint32_t size;          /* of its subtree */
	uint32_t at, next_at;   /* its row, and that of its next child */
};

static void
add_thread(struct process_row *row, const struct timeline_task *thread)
{
	if (row->threads++ == 0) {
		row->start_ns = thread->start_ns;
		row->exited = true;
	}
	row->start_ns = min_u64(row->start_ns, thread->start_ns);
	row->end_ns = max_u64(row->end_ns, thread->end_ns);
	row->exited &= (thread->flags & TIMELINE_TASK_EXITED) != 0;
	row->cpu_ns += min_u64(thread->cpu_ns, PMC_TIME_UNKNOWN - row->cpu_ns);
}

/* A parent's index is below its children's, so one pass finds ancestors. */
static void
link_processes(struct process_node *nodes, const struct timeline *line)
{
	for (size_t i = 0; i < line->ntasks; i++) {
		const struct timeline_task *const task = &line->tasks[i];
		struct process_row *const row = &nodes[i].row;
		uint32_t parent;

		row->task = task;
		row->parent = PROFILE_NONE;
		row->parent_pid = -1;
		if (task->parent == PROFILE_NONE)
			continue;
		parent = line->tasks[task->parent].process;
		row->parent_pid = line->tasks[parent].pid;
		row->parent = nodes[parent].row.threads > 0 ?
		    parent :
		    nodes[parent].row.parent;
	}
}

static void
lay_out(struct process_tree *tree, struct process_node *nodes, size_t count)
{
	for (size_t i = count; i-- > 0;) {
		nodes[i].size += nodes[i].row.threads > 0;
		if (nodes[i].row.parent != PROFILE_NONE)
			nodes[nodes[i].row.parent].size += nodes[i].size;
	}
	for (struct process_node *node = nodes; node < nodes + count; node++) {
		if (node->row.threads == 0)
			continue;
		if (node->row.parent == PROFILE_NONE) {
			node->at = (uint32_t)tree->count;
			tree->count += node->size;
		} else {
			struct process_node *const parent =
			    &nodes[node->row.parent];

			node->at = parent->next_at;
			parent->next_at += node->size;
			node->row.parent = parent->at;
			node->row.depth = parent->row.depth + 1;
		}
		node->next_at = node->at + 1;
		tree->rows[node->at] = node->row;
	}
}

int
process_tree_make(struct process_tree *tree, const struct timeline *line)
{
	struct process_node *const nodes =
	    calloc(line->ntasks + 1, sizeof(*nodes));

	*tree = (struct process_tree) { .chain_root = PROFILE_NONE };
	if (nodes == NULL ||
	    (tree->rows = calloc(line->ntasks + 1, sizeof(*tree->rows))) ==
		NULL) {
		free(nodes);
		return failure_no_memory();
	}
	/* The idle task has pid 0. */
	for (size_t i = 0; i < line->ntasks; i++)
		if ((line->tasks[i].flags & TIMELINE_TASK_OUTSIDE) == 0 &&
		    line->tasks[i].pid > 0)
			add_thread(&nodes[line->tasks[i].process].row,
			    &line->tasks[i]);
	link_processes(nodes, line);
	lay_out(tree, nodes, line->ntasks);
	free(nodes);
	return 0;
}

static uint64_t
duration_of(const struct process_row *row)
{
	return row->end_ns - row->start_ns;
}

/* What a task was doing at a time, or NULL. */
static const struct timeline_interval *
interval_at(const struct timeline *line, uint32_t task, uint64_t time_ns)
{
	size_t low = 0, high = line->nintervals;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct timeline_interval *const at =
		    &line->intervals[middle];

		if (at->task < task ||
		    (at->task == task && at->end_ns < time_ns))
			low = middle + 1;
		else
			high = middle;
	}
	return low < line->nintervals && line->intervals[low].task == task ?
	    &line->intervals[low] :
	    NULL;
}

/* Whether the thread of `last' mostly had work of its own since that time. */
static bool
was_busy(const struct timeline *line, const struct timeline_interval *last,
    uint64_t from_ns, uint64_t to_ns)
{
	uint64_t busy_ns = 0;

	for (size_t i = (size_t)(last - line->intervals) + 1; i-- > 0;) {
		const struct timeline_interval *const at = &line->intervals[i];

		if (at->task != last->task || at->end_ns <= from_ns)
			break;
		if (at->state == TASK_RUNNING || at->state == TASK_RUNNABLE)
			busy_ns += excess(min_u64(at->end_ns, to_ns),
			    max_u64(at->start_ns, from_ns));
	}
	return busy_ns > (to_ns - from_ns) / 2;
}

/*
 * A parent is taken to have waited for a child, unless its states show that it
 * worked alongside, or slept on for long after the child's exit.
 */
static bool
waited_for(const struct timeline *line, const struct process_row *parent,
    const struct process_row *child)
{
	const struct timeline_interval *const then =
	    interval_at(line, child->task->parent, child->end_ns);

	if (then == NULL)
		return true;
	if (then->state != TASK_BLOCKED)
		return !was_busy(line, then, child->start_ns, child->end_ns);
	/* Another of its threads may be the one that waits. */
	return parent->threads > 1 ||
	    (then->waker != PROFILE_NONE &&
		line->tasks[then->waker].pid == child->task->pid) ||
	    then->end_ns - child->end_ns < REAPING_NS + duration_of(child) / 10;
}

/* The longest-lived root that exited, or else the only one. */
static uint32_t
find_chain_root(const struct process_tree *tree)
{
	uint32_t best = PROFILE_NONE, roots = 0;

	for (uint32_t i = 0; i < tree->count; i++) {
		const struct process_row *const row = &tree->rows[i];

		roots += row->depth == 0;
		if (row->depth == 0 && row->exited &&
		    (best == PROFILE_NONE ||
			duration_of(row) > duration_of(&tree->rows[best])))
			best = i;
	}
	return roots == 1 ? 0 : best;
}

/* By parent, which comes before its children, and then the last to end first.
 */
static int
compare_children(const void *left, const void *right)
{
	const struct process_row *const a = *(struct process_row *const *)left;
	const struct process_row *const b = *(struct process_row *const *)right;
	int order = compare_u64(a->parent, b->parent);

	order = order != 0 ? order : compare_u64(b->end_ns, a->end_ns);
	return order != 0 ? order : compare_u64((uintptr_t)a, (uintptr_t)b);
}

static void
join_chain(struct process_row *row)
{
	row->on_chain = true;
	row->chain_ns = duration_of(row);
}

int
process_tree_find_chain(struct process_tree *tree, const struct timeline *line)
{
	struct process_row **children;
	uint64_t before_ns = 0;

	if ((tree->chain_root = find_chain_root(tree)) == PROFILE_NONE)
		return 0;
	children = calloc(tree->count + 1, sizeof(struct process_row *));
	if (children == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < tree->count; i++)
		children[i] = &tree->rows[i];
	qsort(children, tree->count, sizeof(struct process_row *),
	    compare_children);
	join_chain(&tree->rows[tree->chain_root]);
	for (size_t i = 0; i < tree->count && children[i]->depth > 0; i++) {
		struct process_row *const child = children[i];
		struct process_row *const parent = &tree->rows[child->parent];

		if (i == 0 || children[i - 1]->parent != child->parent)
			before_ns = parent->end_ns;
		if (!parent->on_chain || child->end_ns > before_ns ||
		    child->start_ns < parent->start_ns ||
		    (!child->exited && parent->exited) ||
		    !waited_for(line, parent, child))
			continue;
		join_chain(child);
		parent->chain_ns = excess(parent->chain_ns, child->chain_ns);
		before_ns = child->start_ns;
	}
	free(children);
	return 0;
}

void
process_tree_free(struct process_tree *tree)
{
	free(tree->rows);
}
