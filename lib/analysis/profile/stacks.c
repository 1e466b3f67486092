#include "analysis/profile/stacks.h"

#include "base/array.h"
#include "base/macros.h"

enum { RUN_SAMPLES = 32 };

/*
 * The new part of a stack is added in one run, so most nodes lie right after
 * their caller. Leaving those out of the index keeps it in the cache.
 */
static uint32_t
intern_node(struct stacks *s, uint32_t caller, uint32_t location)
{
	const uint64_t key = (uint64_t)caller << 32 | location;
	const uint32_t next = caller + 1; /* 0 for a root */
	uint32_t node;

	if (next < s->nnodes) {
		if (s->nodes[next].caller == caller &&
		    s->nodes[next].location == location)
			return next;
		if ((node = table_get(&s->node_index, key)) != TABLE_NONE)
			return node;
		if (!table_add(&s->node_index, key, (uint32_t)s->nnodes))
			return PROFILE_NONE;
	}
	s->nodes[s->nnodes] = (struct profile_node) { caller, location };
	return (uint32_t)s->nnodes++;
}

static uint32_t
intern_stack(struct stacks *s, const struct stack_sample *sample,
    const uint32_t *locations)
{
	const size_t most = s->nnodes + sample->added;
	uint32_t **lane = &s->lanes[sample->lane], *to, node;

	if (*lane == NULL)
		*lane = calloc(STACK_DEPTH_MAX, sizeof(**lane));
	if (*lane == NULL || most >= PROFILE_NONE ||
	    !ARRAY_RESERVE(s->nodes, s->node_capacity, most))
		return PROFILE_NONE;
	to = *lane + sample->kept;
	node = sample->kept > 0 ? to[-1] : PROFILE_NONE;
	for (size_t i = 0; i < sample->added; i++)
		if ((node = to[i] = intern_node(s, node, locations[i])) ==
		    PROFILE_NONE)
			break;
	return node;
}

static uint64_t
entry_key(uint32_t event, uint32_t thread, uint32_t leaf)
{
	return (uint64_t)(thread ^ event << 20) << 32 | leaf;
}

static uint32_t
intern_entry(struct stacks *s, uint32_t event, uint32_t thread, uint32_t leaf)
{
	const uint64_t key = entry_key(event, thread, leaf);
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(&s->entry_index, key, &step)) != TABLE_NONE)
		if (s->entries[at].thread == thread &&
		    s->entries[at].event == event)
			return at;
	if (s->nentries >= PROFILE_NONE ||
	    !ARRAY_RESERVE(s->entries, s->entry_capacity, s->nentries + 1) ||
	    !table_add(&s->entry_index, key, (uint32_t)s->nentries))
		return PROFILE_NONE;
	s->entries[s->nentries] = (struct profile_entry) {
		.event = event, .thread = thread, .leaf = leaf
	};
	return (uint32_t)s->nentries++;
}

static bool
count_leaf(struct stacks *s, const struct stack_sample *sample, uint32_t leaf)
{
	const uint32_t at =
	    intern_entry(s, sample->event, sample->thread, leaf);
	struct profile_entry *entry;

	if (at == PROFILE_NONE)
		return false;
	if (s->keep_order) {
		if (!ARRAY_RESERVE(s->order, s->order_capacity, s->norder + 1))
			return false;
		s->order[s->norder++] = at;
	}
	entry = &s->entries[at];
	entry->samples++;
	entry->weight += min_u64(sample->weight, UINT64_MAX - entry->weight);
	return true;
}

/* Finds a run's leaves first, so that their entries are fetched meanwhile. */
bool
stacks_count(struct stacks *s, const struct stack_sample *samples, size_t count,
    const uint32_t *locations)
{
	uint32_t leaves[RUN_SAMPLES];

	for (size_t run; count > 0; samples += run, count -= run) {
		run = min_u64(count, RUN_SAMPLES);
		for (size_t i = 0; i < run; i++) {
			leaves[i] = intern_stack(s, &samples[i], locations);
			if (leaves[i] == PROFILE_NONE)
				return false;
			locations += samples[i].added;
			table_prefetch(&s->entry_index,
			    entry_key(samples[i].event, samples[i].thread,
				leaves[i]));
		}
		for (size_t i = 0; i < run; i++)
			if (!count_leaf(s, &samples[i], leaves[i]))
				return false;
	}
	return true;
}

void
stacks_free(struct stacks *s)
{
	for (size_t i = 0; i < STACK_LANES; i++)
		free(s->lanes[i]);
	free(s->order);
	free(s->nodes);
	free(s->entries);
	table_free(&s->node_index);
	table_free(&s->entry_index);
	*s = (struct stacks) { .keep_order = s->keep_order };
}
