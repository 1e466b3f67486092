#include "analysis/report/tree.h"

#include "analysis/util/failure.h"
#include "base/array.h"

/* A branch still to be visited, and its part of walker.members. */
struct pending {
	struct branch branch;
	uint32_t first, count;
};

struct walker {
	const struct folds *stacks;
	const struct tree_walk *walk;
	uint32_t *members, *spare; /* indexes of stacks */
	uint32_t *child_of;        /* by label; TABLE_NONE between splits */
	struct pending *pending;   /* the next to visit is the last */
	size_t npending, capacity;
};

/* TABLE_NONE where the stack has ended. */
static inline uint32_t
label_at(const struct walker *w, uint32_t member, uint32_t depth)
{
	const struct fold *stack = &w->stacks->items[member];

	if (depth >= stack->depth)
		return TABLE_NONE;
	return fold_frames(w->stacks,
	    stack)[w->walk->inverted ? stack->depth - 1 - depth : depth];
}

static inline void
count_member(const struct walker *w, struct pending *into, uint32_t member)
{
	const struct fold *stack = &w->stacks->items[member];
	const bool weighed = w->walk->weighed;

	into->count++;
	into->branch.samples += stack->samples;
	into->branch.baseline_samples += stack->baseline_samples;
	into->branch.amount += weighed ? stack->weight : stack->samples;
	into->branch.baseline +=
	    weighed ? stack->baseline_weight : stack->baseline_samples;
}

static bool
count_children(struct walker *w, const struct pending *parent, uint32_t depth)
{
	for (uint32_t i = 0; i < parent->count; i++) {
		const uint32_t member = w->members[parent->first + i];
		const uint32_t label = label_at(w, member, depth);

		if (label == TABLE_NONE)
			continue;
		if (w->child_of[label] == TABLE_NONE) {
			if (!ARRAY_RESERVE(
				w->pending, w->capacity, w->npending + 1))
				return false;
			w->child_of[label] = (uint32_t)w->npending;
			w->pending[w->npending++] = (struct pending) {
				.branch = { .label =
						&w->stacks->labels.items[label],
				    .depth = depth,
				    .parent_amount = parent->branch.amount }
			};
		}
		count_member(w, &w->pending[w->child_of[label]], member);
	}
	return true;
}

static void
share_members(struct walker *w, const struct pending *parent, uint32_t depth,
    size_t first_child)
{
	uint32_t end = parent->first;

	for (size_t i = first_child; i < w->npending; i++) {
		end += w->pending[i].count;
		w->pending[i].first = end;
	}
	memcpy(w->spare, w->members + parent->first,
	    parent->count * sizeof(*w->spare));
	for (uint32_t i = parent->count; i-- > 0;) {
		const uint32_t label = label_at(w, w->spare[i], depth);

		if (label != TABLE_NONE)
			w->members[--w->pending[w->child_of[label]].first] =
			    w->spare[i];
	}
	for (size_t i = first_child; i < w->npending; i++)
		w->child_of[w->pending[i].branch.label -
		    w->stacks->labels.items] = TABLE_NONE;
}

static int
last_by_name(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return (a->branch.label < b->branch.label) -
	    (a->branch.label > b->branch.label);
}

static int
last_by_amount(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return a->branch.amount != b->branch.amount ?
	    compare_u64(a->branch.amount, b->branch.amount) :
	    last_by_name(a, b);
}

static bool
split(struct walker *w, const struct pending *parent, uint32_t depth)
{
	const size_t first = w->npending;
	uint64_t offset = parent->branch.offset;

	if (!count_children(w, parent, depth))
		return false;
	if (w->npending == first)
		return true;
	share_members(w, parent, depth, first);
	if (w->npending - first > 1)
		qsort(w->pending + first, w->npending - first,
		    sizeof(*w->pending),
		    w->walk->alphabetical ? last_by_name : last_by_amount);
	for (size_t i = w->npending; i-- > first;) {
		w->pending[i].branch.offset = offset;
		offset += w->pending[i].branch.amount;
	}
	w->pending[first].branch.last = true;
	return true;
}

/* Most branches hold one stack, and have nothing to sort. */
static void
follow_one(const struct walker *w, struct pending only)
{
	struct branch *branch = &only.branch;
	uint32_t label;

	branch->parent_amount = branch->amount;
	branch->last = true;
	while ((label = label_at(w, w->members[only.first], ++branch->depth)) !=
	    TABLE_NONE) {
		branch->label = &w->stacks->labels.items[label];
		if (!w->walk->visit(w->walk->arg, branch))
			break;
	}
}

static bool
walk_group(struct walker *w)
{
	const uint32_t *group_of = w->walk->group_of;
	struct pending all = { 0 };

	for (uint32_t i = 0; i < w->stacks->count; i++) {
		const uint32_t group = w->stacks->items[i].group;

		if ((group_of != NULL ? group_of[group] : group) ==
		    w->walk->group) {
			w->members[all.count] = i;
			count_member(w, &all, i);
		}
	}
	if (!split(w, &all, 0))
		return false;
	while (w->npending > 0) {
		const struct pending next = w->pending[--w->npending];

		if (!w->walk->visit(w->walk->arg, &next.branch))
			continue;
		if (next.count == 1)
			follow_one(w, next);
		else if (!split(w, &next, next.branch.depth + 1))
			return false;
	}
	return true;
}

int
tree_walk(const struct folds *stacks, const struct tree_walk *walk)
{
	uint32_t *memory = reallocarray(NULL,
	    2 * stacks->count + stacks->labels.count + 1, sizeof(*memory));
	struct walker w = { stacks, walk, .members = memory };
	bool done;

	if (memory == NULL)
		return fail_no_memory();
	w.spare = memory + stacks->count;
	w.child_of = w.spare + stacks->count;
	memset(w.child_of, 0xff, stacks->labels.count * sizeof(*memory));
	done = walk_group(&w);
	free(memory);
	free(w.pending);
	return done ? 0 : fail_no_memory();
}
