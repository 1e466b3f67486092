/* Sorted stacks open and close each branch once, so one pass adds them up. */
#include "analysis/util/failure.h"
#include "analysis/view/tree.h"
#include "base/array.h"

struct branch_builder {
	struct branches *branches;
	uint64_t least, offset;
	uint32_t open; /* the innermost open branch */
};

/* One that is too small is the last item, since its callees were too. */
static void
close_branches(struct branch_builder *g, size_t depth)
{
	struct branch *const items = g->branches->items;

	while (g->open != TABLE_NONE && items[g->open].depth >= depth) {
		const struct branch *done = &items[g->open];

		if (done->now.amount < g->least)
			g->branches->count = g->open;
		g->offset += done->self;
		g->open = done->parent;
		if (g->open == TABLE_NONE)
			break;
		tally_add(&items[g->open].now, &done->now);
		tally_add(&items[g->open].baseline, &done->baseline);
	}
}

static bool
add_stack(struct branch_builder *g, const struct named_stacks *stacks,
    const struct named_path *path, const struct named_stack *stack,
    struct tally tally)
{
	struct branches *b = g->branches;
	struct branch *leaf;

	close_branches(g, path->shared);
	if (!ARRAY_RESERVE(b->items, b->capacity, b->count + path->depth + 1))
		return false;
	for (size_t depth = path->shared; depth < path->depth; depth++) {
		b->items[b->count] = (struct branch) {
			.label =
			    &stacks->labels
				 .items[named_path_label(path, stacks, depth)],
			.depth = (uint32_t)depth,
			.parent = g->open,
			.offset = g->offset
		};
		g->open = (uint32_t)b->count++;
	}
	leaf = &b->items[g->open];
	tally_add(stack->baseline ? &leaf->baseline : &leaf->now, &tally);
	if (!stack->baseline)
		leaf->self += tally.amount;
	return true;
}

int
tree_branches(const struct named_stacks *stacks, const struct tree_scope *scope,
    uint64_t least, struct branches *branches)
{
	struct branch_builder g = { branches, max_u64(least, 1),
		.open = TABLE_NONE };
	struct named_path path = { 0 };
	bool ok = true;

	*branches = (struct branches) { 0 };
	for (size_t i = 0; ok && i < stacks->count; i++) {
		const struct named_stack *stack = &stacks->items[i];

		if (tree_holds(scope, stack))
			ok = named_path_move(&path, stacks, stack) &&
			    add_stack(&g, stacks, &path, stack,
				tally_of_stack(stack, scope->weighed));
	}
	close_branches(&g, 0);
	node_path_free(&path.node_path);
	return ok ? 0 : failure_no_memory();
}
