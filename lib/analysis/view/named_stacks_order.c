/* Stacks in alphabetical order, and the frames of each in turn. */
#include "analysis/util/failure.h"
#include "analysis/view/named_stacks.h"

/* Sorting twice brings together the stacks of one path, group and thread. */
static bool
order_stacks(const struct folds *stacks, struct stop *stops)
{
	uint32_t *ranks;

	for (uint32_t i = 0; i < stacks->count; i++)
		stops[i] = (struct stop) { stacks->items[i].group,
			stacks->items[i].thread, i };
	if (!stops_sort(stops, stacks->count))
		return false;
	ranks =
	    trail_ranks(stacks->nodes, stacks->nnodes, stacks->labels.count);
	if (ranks == NULL)
		return false;
	for (size_t i = 0; i < stacks->count; i++) {
		const struct fold *stack = &stacks->items[stops[i].index];

		stops[i].part = stack->process;
		stops[i].rank = ranks[stack->leaf];
	}
	free(ranks);
	return stops_sort(stops, stacks->count);
}

static bool
absorb(struct fold *into, const struct fold *next)
{
	if (into->leaf != next->leaf || into->process != next->process ||
	    into->group != next->group || into->thread != next->thread ||
	    into->baseline != next->baseline)
		return false;
	into->samples += next->samples;
	into->weight += next->weight;
	return true;
}

int
folds_sort(struct folds *stacks)
{
	struct stop *stops = calloc(stacks->count + 1, sizeof(*stops));
	struct fold *sorted = NULL;
	size_t count = 0;

	if (stops != NULL && order_stacks(stacks, stops))
		sorted = reallocarray(NULL, stacks->count + 1, sizeof(*sorted));
	for (size_t i = 0; sorted != NULL && i < stacks->count; i++) {
		const struct fold *next = &stacks->items[stops[i].index];

		if (count == 0 || !absorb(&sorted[count - 1], next))
			sorted[count++] = *next;
	}
	free(stops);
	if (sorted == NULL)
		return failure_no_memory();
	free(stacks->items);
	stacks->items = sorted;
	stacks->count = stacks->capacity = count;
	return 0;
}

bool
fold_path_move(struct fold_path *path, const struct folds *stacks,
    const struct fold *stack)
{
	const bool same_root =
	    path->depth > 0 && path->process == stack->process;
	const size_t root = stack->process != TABLE_NONE;

	if (stacks->items + stacks->count - stack > 8)
		__builtin_prefetch(&stacks->nodes[stack[8].leaf]);
	if (!trail_move(&path->trail, stacks->nodes, stack->leaf))
		return false;
	path->process = stack->process;
	path->depth = root + path->trail.depth;
	path->shared = same_root ? root + path->trail.shared : 0;
	return true;
}
