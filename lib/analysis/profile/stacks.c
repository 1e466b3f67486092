#include "analysis/profile/stacks.h"

#include "base/array.h"

static uint32_t
intern_node(struct stacks *s, uint32_t caller, uint32_t location)
{
	const uint64_t key = (uint64_t)caller << 32 | location;
	const uint32_t node = table_get(&s->node_index, key);

	if (node != TABLE_NONE)
		return node;
	if (s->nnodes >= PROFILE_NONE ||
	    !ARRAY_RESERVE(s->nodes, s->node_capacity, s->nnodes + 1) ||
	    !table_add(&s->node_index, key, (uint32_t)s->nnodes))
		return PROFILE_NONE;
	s->nodes[s->nnodes] = (struct profile_node) { caller, location };
	return (uint32_t)s->nnodes++;
}

static uint32_t
intern_stack(struct stacks *s, struct recent_stack *recent,
    const uint32_t *locations, size_t depth)
{
	uint32_t node = PROFILE_NONE;
	size_t i = 0;

	while (i < depth && i < recent->depth &&
	    recent->locations[i] == locations[i])
		node = recent->nodes[i++];
	for (; i < depth; i++) {
		if ((node = intern_node(s, node, locations[i])) == PROFILE_NONE)
			break;
		if (i < RECENT_DEPTH) {
			recent->locations[i] = locations[i];
			recent->nodes[i] = node;
			recent->depth = i + 1;
		}
	}
	return node;
}

uint32_t
stacks_entry(struct stacks *s, uint32_t event, uint32_t thread,
    const uint32_t *locations, size_t depth)
{
	const uint32_t leaf = intern_stack(
	    s, &s->recent[thread % RECENT_STACKS], locations, depth);
	const uint64_t key = (uint64_t)(thread ^ event << 20) << 32 | leaf;
	size_t step = 0;
	uint32_t at;

	if (leaf == PROFILE_NONE)
		return PROFILE_NONE;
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

void
stacks_free(struct stacks *s)
{
	free(s->nodes);
	free(s->entries);
	table_free(&s->node_index);
	table_free(&s->entry_index);
	memset(s, 0, sizeof(*s));
}
