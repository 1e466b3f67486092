#include "analysis/profile/stacks.h"

#include "base/array.h"
#include "base/macros.h"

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
	s->first_entry[s->nnodes] = PROFILE_NONE;
	s->nodes[s->nnodes] = (struct profile_node) { caller, location };
	return (uint32_t)s->nnodes++;
}

/* Inlined, as it runs for every sample. */
static inline __attribute__((always_inline)) uint32_t
intern_path(struct stacks *s, struct stack_path *path)
{
	const size_t most = s->nnodes + path->depth - path->kept;
	uint32_t node =
	    path->kept > 0 ? path->nodes[path->kept - 1] : PROFILE_NONE;

	if (most >= PROFILE_NONE ||
	    !ARRAY_RESERVE(s->nodes, s->node_capacity, most) ||
	    !ARRAY_RESERVE(s->first_entry, s->first_entry_capacity, most))
		return PROFILE_NONE;
	for (size_t i = path->kept; i < path->depth; i++)
		if ((node = path->nodes[i] = intern_node(
			 s, node, path->locations[i])) == PROFILE_NONE)
			break;
	return node;
}

/* Most leaves have one entry, which needs no hashing. */
static uint32_t
intern_entry(struct stacks *s, uint32_t event, uint32_t thread, uint32_t leaf)
{
	const uint64_t key = (uint64_t)(thread ^ event << 20) << 32 | leaf;
	const uint32_t fresh = (uint32_t)s->nentries;
	size_t step = 0;

	for (uint32_t at = s->first_entry[leaf]; at != PROFILE_NONE;
	     at = table_next(&s->entry_index, key, &step))
		if (s->entries[at].thread == thread &&
		    s->entries[at].event == event)
			return at;
	if (fresh == PROFILE_NONE ||
	    !ARRAY_RESERVE(s->entries, s->entry_capacity, s->nentries + 1))
		return PROFILE_NONE;
	if (s->first_entry[leaf] == PROFILE_NONE)
		s->first_entry[leaf] = fresh;
	else if (!table_add(&s->entry_index, key, fresh))
		return PROFILE_NONE;
	s->entries[s->nentries++] = (struct profile_entry) {
		.event = event, .thread = thread, .leaf = leaf
	};
	return fresh;
}

uint32_t
stacks_intern(struct stacks *s, struct stack_path *path)
{
	return intern_path(s, path);
}

uint32_t
stacks_add(struct stacks *s, struct stack_path *path, uint32_t event,
    uint32_t thread, uint64_t weight)
{
	const uint32_t leaf = intern_path(s, path);
	struct profile_entry *entry;
	uint32_t at;

	if (leaf == PROFILE_NONE ||
	    (at = intern_entry(s, event, thread, leaf)) == PROFILE_NONE)
		return PROFILE_NONE;
	if (s->keep_order) {
		if (!ARRAY_RESERVE(s->order, s->order_capacity, s->norder + 1))
			return PROFILE_NONE;
		s->order[s->norder++] = at;
	}
	entry = &s->entries[at];
	entry->samples++;
	entry->squares += (double)weight * (double)weight;
	entry->weight += min_u64(weight, UINT64_MAX - entry->weight);
	return at;
}

void
stacks_free(struct stacks *s)
{
	free(s->first_entry);
	free(s->order);
	free(s->nodes);
	free(s->entries);
	table_free(&s->node_index);
	table_free(&s->entry_index);
	*s = (struct stacks) { .keep_order = s->keep_order };
}
