#include "analysis/profile/stacks.h"

#include "base/array.h"
#include "base/macros.h"

/*
 * The new part of a stack is added in one run, so most nodes lie right after
 * their caller. Leaving those out of the index keeps it small.
 */
static inline uint32_t
find_node(const struct stacks *s, struct profile_node wanted, uint64_t hash)
{
	size_t step = 0;
	uint32_t at = wanted.caller + 1; /* 0 for a root */

	if (at == s->nnodes)
		return PROFILE_NONE;
	while (at != TABLE_NONE &&
	    (s->nodes[at].caller != wanted.caller ||
		s->nodes[at].location != wanted.location))
		at = table_next(&s->node_index, hash, &step);
	return at;
}

/* Adds the path's nodes from `first' on, which `caller' calls. */
static uint32_t
add_nodes(
    struct stacks *s, struct stack_path *path, size_t first, uint32_t caller)
{
	const size_t most = s->nnodes + path->depth - first;
	uint32_t node = (uint32_t)s->nnodes;

	if (most >= PROFILE_NONE ||
	    !ARRAY_RESERVE(s->nodes, s->node_capacity, most) ||
	    !ARRAY_RESERVE(s->first_entry, s->first_entry_capacity, most) ||
	    (caller + 1 != node &&
		!table_add(&s->node_index, path->hashes[first], node)))
		return PROFILE_NONE;
	for (size_t i = first; i < path->depth; i++) {
		s->first_entry[node] = PROFILE_NONE;
		s->nodes[node] =
		    (struct profile_node) { caller, path->locations[i] };
		caller = path->nodes[i] = node++;
	}
	s->nnodes = most;
	return caller;
}

/*
 * The tree outgrows the CPU's cache. The index's keys depend on no look-up, so
 * all of a path's slots are fetched at once, and then all the runs of nodes
 * that they lead to, and not each after the last.
 */
static inline void
hash_and_prefetch(const struct stacks *s, struct stack_path *path)
{
	enum { NODES_PER_LINE = 64 / sizeof(*s->nodes) };
	const size_t depth = path->depth;
	uint64_t hash = path->kept > 0 ? path->hashes[path->kept - 1] : 0;

	for (size_t i = path->kept; i < depth; i++) {
		hash = path->hashes[i] = hash_mix(hash, path->locations[i]);
		table_prefetch(&s->node_index, hash);
	}
	for (size_t i = path->kept; s->node_index.count > 0 && i < depth; i++) {
		const size_t at = table_guess(&s->node_index, path->hashes[i]);

		__builtin_prefetch(&s->nodes[at]);
		__builtin_prefetch(
		    &s->nodes[min_u64(at + NODES_PER_LINE, s->nnodes)]);
		__builtin_prefetch(&s->first_entry[at]);
	}
}

/* Inlined, as it runs for every sample. */
static inline __attribute__((always_inline)) uint32_t
intern_path(struct stacks *s, struct stack_path *path)
{
	uint32_t node =
	    path->kept > 0 ? path->nodes[path->kept - 1] : PROFILE_NONE;

	hash_and_prefetch(s, path);
	for (size_t i = path->kept; i < path->depth; i++) {
		const struct profile_node wanted = { node, path->locations[i] };

		if ((node = find_node(s, wanted, path->hashes[i])) ==
		    PROFILE_NONE)
			return add_nodes(s, path, i, wanted.caller);
		path->nodes[i] = node;
	}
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
