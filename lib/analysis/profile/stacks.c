#include "analysis/profile/stacks.h"

#include "base/array.h"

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
intern_path(struct stacks *s, struct path *path)
{
	uint32_t node;

	if (s->nnodes + path->depth >= PROFILE_NONE ||
	    !ARRAY_RESERVE(s->nodes, s->node_capacity, s->nnodes + path->depth))
		return PROFILE_NONE;
	if (path->known > path->depth)
		path->known = path->depth;
	node =
	    path->known > 0 ? path->steps[path->known - 1].node : PROFILE_NONE;
	for (; path->known < path->depth; path->known++) {
		struct path_step *step = &path->steps[path->known];

		node = step->node = intern_node(s, node, step->location);
		if (node == PROFILE_NONE)
			break;
	}
	return node;
}

uint32_t
stacks_entry(
    struct stacks *s, uint32_t event, uint32_t thread, struct path *path)
{
	const uint32_t leaf = intern_path(s, path);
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
	*s = (struct stacks) { 0 };
}
