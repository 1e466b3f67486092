/*
 * The tree of callers is far larger than the stacks, so it is never built: each
 * caller's stacks are sorted into the next as the walk reaches it.
 */
#include "analysis/util/failure.h"
#include "analysis/view/tree.h"
#include "base/array.h"

/* A stack, and how far out the walk has come in it. */
struct stack_cursor {
	uint32_t node;
	uint32_t
	    child; /* during a split: where it goes, in caller_walk.pending */
	uint64_t amount;
};

/* A caller still to be visited, and its part of caller_walk.cursors. */
struct pending_caller {
	struct caller caller;
	uint32_t first, count;
};

struct caller_walk {
	const struct named_stacks *stacks;
	caller_fn *visit;
	void *arg;
	struct stack_cursor *cursors, *spare;
	uint32_t *child_of; /* by label; TABLE_NONE between splits */
	struct pending_caller *pending; /* the next to visit is the last */
	size_t npending, capacity;
};

/* Moves the cursors that go further to `spare', each one frame on. */
static size_t
count_children(
    struct caller_walk *w, const struct pending_caller *parent, uint32_t depth)
{
	size_t count = 0;

	for (uint32_t i = 0; i < parent->count; i++) {
		const struct stack_cursor *cursor =
		    &w->cursors[parent->first + i];
		struct profile_node node;
		uint32_t *child;

		if (cursor->node == PROFILE_NONE)
			continue;
		node = w->stacks->nodes[cursor->node];
		child = &w->child_of[node.location];
		if (*child == TABLE_NONE) {
			*child = (uint32_t)w->npending++;
			w->pending[*child] = (struct pending_caller) {
				.caller = { &w->stacks->labels
						 .items[node.location],
				    depth,
				    .parent_amount = parent->caller.amount }
			};
		}
		w->pending[*child].count++;
		w->pending[*child].caller.amount += cursor->amount;
		w->spare[count++] = (struct stack_cursor) { node.caller, *child,
			cursor->amount };
	}
	return count;
}

static int
greatest_last(const void *left, const void *right)
{
	const struct caller *a = left, *b = right;

	return a->amount != b->amount ?
	    compare_u64(a->amount, b->amount) :
	    (a->label < b->label) - (a->label > b->label);
}

static bool
split(
    struct caller_walk *w, const struct pending_caller *parent, uint32_t depth)
{
	const size_t first = w->npending;
	uint32_t end = parent->first;
	size_t count;

	if (!ARRAY_RESERVE(w->pending, w->capacity,
		first + min_u64(parent->count, w->stacks->labels.count) + 1))
		return false;
	count = count_children(w, parent, depth);
	for (size_t i = first; i < w->npending; i++) {
		end += w->pending[i].count;
		w->pending[i].first = end;
		w->child_of[w->pending[i].caller.label -
		    w->stacks->labels.items] = TABLE_NONE;
	}
	while (count-- > 0)
		w->cursors[--w->pending[w->spare[count].child].first] =
		    w->spare[count];
	if (w->npending - first > 1)
		qsort(w->pending + first, w->npending - first,
		    sizeof(*w->pending), greatest_last);
	return true;
}

/* Most callers are in one stack, and have nothing to sort. */
static void
follow_one(const struct caller_walk *w, struct pending_caller only)
{
	const struct profile_node *nodes = w->stacks->nodes;
	struct caller *caller = &only.caller;

	caller->parent_amount = caller->amount;
	for (uint32_t node = w->cursors[only.first].node; node != PROFILE_NONE;
	     node = nodes[node].caller) {
		caller->depth++;
		caller->label = &w->stacks->labels.items[nodes[node].location];
		if (!w->visit(w->arg, caller))
			break;
	}
}

static bool
walk(struct caller_walk *w, const struct tree_scope *scope)
{
	struct pending_caller all = { 0 };

	for (size_t i = 0; i < w->stacks->count; i++) {
		const struct named_stack *stack = &w->stacks->items[i];
		const uint64_t amount =
		    scope->weighed ? stack->weight : stack->samples;

		if (!tree_holds(scope, stack))
			continue;
		w->cursors[all.count++] =
		    (struct stack_cursor) { stack->leaf, .amount = amount };
		all.caller.amount += amount;
	}
	if (!split(w, &all, 0))
		return false;
	while (w->npending > 0) {
		const struct pending_caller next = w->pending[--w->npending];

		if (!w->visit(w->arg, &next.caller))
			continue;
		if (next.count == 1)
			follow_one(w, next);
		else if (!split(w, &next, next.caller.depth + 1))
			return false;
	}
	return true;
}

int
tree_callers(const struct named_stacks *stacks, const struct tree_scope *scope,
    caller_fn *visit, void *arg)
{
	const size_t size = (stacks->labels.count + 1) * sizeof(uint32_t);
	struct caller_walk w = { stacks, visit, arg,
		.cursors = reallocarray(
		    NULL, 2 * stacks->count + 1, sizeof(struct stack_cursor)),
		.child_of = malloc(size) };
	bool done = false;

	if (w.cursors != NULL && w.child_of != NULL) {
		w.spare = w.cursors + stacks->count;
		memset(w.child_of, 0xff, size);
		done = walk(&w, scope);
	}
	free(w.cursors);
	free(w.child_of);
	free(w.pending);
	return done ? 0 : failure_no_memory();
}
