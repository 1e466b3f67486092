#include "analysis/view/tree_walk.h"

#include "base/array.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

bool
node_path_move(
    struct node_path *t, const struct profile_node *nodes, uint32_t leaf)
{
	size_t shared = t->depth, fresh = 0;
	uint32_t node = leaf;

	/* Indexes rise along both paths, so the higher one is not shared. */
	for (; node != PROFILE_NONE; node = nodes[node].caller) {
		while (shared > 0 && t->nodes[shared - 1] > node)
			shared--;
		if (shared > 0 && t->nodes[shared - 1] == node)
			break;
		if (!ARRAY_RESERVE(t->spare, t->spare_capacity, fresh + 1))
			return false;
		t->spare[fresh++] = node;
	}
	t->depth = t->shared = node != PROFILE_NONE ? shared : 0;
	if (!ARRAY_RESERVE(t->nodes, t->capacity, t->depth + fresh))
		return false;
	while (fresh > 0)
		t->nodes[t->depth++] = t->spare[--fresh];
	return true;
}

void
node_path_free(struct node_path *node_path)
{
	free(node_path->nodes);
	free(node_path->spare);
	*node_path = (struct node_path) { 0 };
}

/* sizes[0] is of the whole forest, and sizes[n + 1] of node n's subtree. */
static inline bool
has_siblings(const struct profile_node *nodes, const uint32_t *sizes, size_t n)
{
	return sizes[n + 1] + 1 != sizes[(uint32_t)(nodes[n].caller + 1)];
}

/* The nodes that have siblings, by location. */
static uint32_t *
list_siblings(const struct profile_node *nodes, const uint32_t *sizes,
    size_t count, size_t limit, size_t *listed)
{
	uint32_t *starts = calloc(limit + 1, sizeof(*starts)), *list;

	if (starts == NULL)
		return NULL;
	for (size_t n = 0; n < count; n++)
		starts[nodes[n].location + 1] += has_siblings(nodes, sizes, n);
	for (size_t i = 0; i < limit; i++)
		starts[i + 1] += starts[i];
	*listed = starts[limit];
	list = calloc(*listed + 1, sizeof(*list));
	for (size_t n = 0; list != NULL && n < count; n++)
		if (has_siblings(nodes, sizes, n))
			list[starts[nodes[n].location]++] = (uint32_t)n;
	free(starts);
	return list;
}

uint32_t *
tree_ranks(const struct profile_node *nodes, size_t count, size_t limit)
{
	uint32_t *ranks = calloc(count + 1, sizeof(*ranks));
	uint32_t *siblings, *sizes;
	size_t listed = 0;

	if (ranks == NULL)
		return NULL;
	for (size_t n = count; n-- > 0;)
		ranks[(uint32_t)(nodes[n].caller + 1)] += ++ranks[n + 1];
	ranks[0]++;
	siblings = list_siblings(nodes, ranks, count, limit, &listed);
	sizes = calloc(listed + 1, sizeof(*sizes));
	if (siblings == NULL || sizes == NULL) {
		free(siblings);
		free(sizes);
		free(ranks);
		return NULL;
	}
	/* Each sibling's size becomes the sum of those before it. */
	for (size_t i = 0; i < listed; i++)
		sizes[i] = ranks[siblings[i] + 1];
	memset(ranks, 0, (count + 1) * sizeof(*ranks));
	for (size_t i = 0; i < listed; i++) {
		uint32_t *taken =
		    &ranks[(uint32_t)(nodes[siblings[i]].caller + 1)];

		*taken += sizes[i];
		sizes[i] = *taken - sizes[i];
	}
	memset(ranks, 0, (count + 1) * sizeof(*ranks));
	for (size_t i = 0; i < listed; i++)
		ranks[siblings[i]] = sizes[i];
	for (size_t n = 0; n < count; n++)
		if (nodes[n].caller != PROFILE_NONE)
			ranks[n] += ranks[nodes[n].caller] + 1;
	free(siblings);
	free(sizes);
	return ranks;
}

static inline uint64_t
key_value(const struct sort_key *key)
{
	return (uint64_t)key->part << 32 | key->rank;
}

/* A radix sort, which passes over the bits that all keys have in common. */
bool
sort_keys(struct sort_key *keys, size_t count)
{
	struct sort_key *const spare = calloc(count + 1, sizeof(*spare));
	struct sort_key *from = keys, *to = spare;
	uint64_t unsorted = 0;

	if (spare == NULL)
		return false;
	for (size_t i = 0; i < count; i++)
		unsorted |= key_value(&keys[i]) ^ key_value(&keys[0]);
	while (unsorted != 0) {
		const int shift = __builtin_ctzll(unsorted);
		struct sort_key *const emptied = from;
		size_t starts[DIGITS + 1] = { 0 };

		for (size_t i = 0; i < count; i++)
			starts[(key_value(&from[i]) >> shift) % DIGITS + 1]++;
		for (size_t i = 0; i < DIGITS; i++)
			starts[i + 1] += starts[i];
		for (size_t i = 0; i < count; i++)
			to[starts[(key_value(&from[i]) >> shift) % DIGITS]++] =
			    from[i];
		from = to;
		to = emptied;
		unsorted &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	if (from != keys)
		memcpy(keys, from, count * sizeof(*keys));
	free(spare);
	return true;
}

struct sort_key *
entries_in_tree_order(const struct profile *p)
{
	uint32_t *ranks = tree_ranks(p->nodes, p->nnodes, p->nlocations);
	struct sort_key *keys =
	    ranks != NULL ? calloc(p->nentries + 1, sizeof(*keys)) : NULL;

	for (uint32_t i = 0; keys != NULL && i < p->nentries; i++)
		keys[i] = (struct sort_key) { p->entries[i].event,
			ranks[p->entries[i].leaf], i };
	free(ranks);
	if (keys != NULL && sort_keys(keys, p->nentries))
		return keys;
	free(keys);
	return NULL;
}
