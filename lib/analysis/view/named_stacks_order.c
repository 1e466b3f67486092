/* Stacks in alphabetical order, and the frames of each in turn. */
#include "analysis/util/failure.h"
#include "analysis/view/named_stacks.h"

/* Sorting twice brings together the stacks of one path, group and thread. */
static bool
order_stacks(const struct named_stacks *stacks, struct sort_key *keys)
{
	uint32_t *ranks;

	for (uint32_t i = 0; i < stacks->count; i++)
		keys[i] = (struct sort_key) { stacks->items[i].group,
			stacks->items[i].thread, i };
	if (!sort_keys(keys, stacks->count))
		return false;
	ranks = tree_ranks(stacks->nodes, stacks->nnodes, stacks->labels.count);
	if (ranks == NULL)
		return false;
	for (size_t i = 0; i < stacks->count; i++) {
		const struct named_stack *stack = &stacks->items[keys[i].index];

		keys[i].part = stack->process;
		keys[i].rank = ranks[stack->leaf];
	}
	free(ranks);
	return sort_keys(keys, stacks->count);
}

static bool
merge_if_equal(struct named_stack *into, const struct named_stack *next)
{
	if (into->leaf != next->leaf || into->process != next->process ||
	    into->group != next->group || into->thread != next->thread ||
	    into->baseline != next->baseline)
		return false;
	into->samples += next->samples;
	into->weight += next->weight;
	into->squares += next->squares;
	return true;
}

int
named_stacks_sort(struct named_stacks *stacks)
{
	struct sort_key *keys = calloc(stacks->count + 1, sizeof(*keys));
	struct named_stack *sorted = NULL;
	size_t count = 0;

	if (keys != NULL && order_stacks(stacks, keys))
		sorted = reallocarray(NULL, stacks->count + 1, sizeof(*sorted));
	for (size_t i = 0; sorted != NULL && i < stacks->count; i++) {
		const struct named_stack *next = &stacks->items[keys[i].index];

		if (count == 0 || !merge_if_equal(&sorted[count - 1], next))
			sorted[count++] = *next;
	}
	free(keys);
	if (sorted == NULL)
		return failure_no_memory();
	free(stacks->items);
	stacks->items = sorted;
	stacks->count = stacks->capacity = count;
	return 0;
}

bool
named_path_move(struct named_path *path, const struct named_stacks *stacks,
    const struct named_stack *stack)
{
	const bool same_root =
	    path->depth > 0 && path->process == stack->process;
	const size_t root = stack->process != TABLE_NONE;

	if (!node_path_move(&path->node_path, stacks->nodes, stack->leaf))
		return false;
	path->process = stack->process;
	path->depth = root + path->node_path.depth;
	path->shared = same_root ? root + path->node_path.shared : 0;
	return true;
}
