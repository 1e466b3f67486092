/*
 * The time here goes on waiting for memory. A node is therefore placed by a
 * hash of its whole path, not by its caller's index: every slot that a stack
 * needs is then known at once, and they are fetched side by side.
 */
#include "analysis/profile/stacks.h"

#include <sys/mman.h>

#include "base/array.h"

enum { SLOTS_MIN = 1 << 10, HUGE_PAGE = 2 << 20 };

struct node_slot {
	struct profile_node key;
	uint32_t node;  /* PROFILE_NONE in a free slot */
	uint32_t entry; /* the first with this leaf, or PROFILE_NONE */
};

static uint32_t
extend_hash(uint32_t hash, uint32_t location)
{
	return (uint32_t)hash_mix(hash, location);
}

/* The node's slot, or the free one where it belongs. */
static struct node_slot *
find_slot(const struct stacks *s, uint32_t hash, struct profile_node key)
{
	for (size_t at = hash;; at++) {
		struct node_slot *slot = &s->slots[at & (s->nslots - 1)];

		if (slot->node == PROFILE_NONE ||
		    (slot->key.caller == key.caller &&
			slot->key.location == key.location))
			return slot;
	}
}

static struct node_slot *
empty_slots(size_t count)
{
	const size_t size = count * sizeof(struct node_slot);
	struct node_slot *slots =
	    aligned_alloc(size < HUGE_PAGE ? sizeof(*slots) : HUGE_PAGE, size);

	if (slots == NULL)
		return NULL;
	if (size >= HUGE_PAGE)
		(void)madvise(slots, size, MADV_HUGEPAGE);
	return memset(slots, 0xff, size);
}

/* Read in order, the old slots go to nearly sorted places. */
static void
move_slots(struct stacks *s, const struct node_slot *old, size_t nold,
    uint32_t *hashes)
{
	for (size_t i = 0; i < s->nnodes; i++) {
		const struct profile_node node = s->nodes[i];

		hashes[i] = extend_hash(
		    node.caller != PROFILE_NONE ? hashes[node.caller] : 0,
		    node.location);
	}
	for (size_t i = 0; i < nold; i++)
		if (old[i].node != PROFILE_NONE)
			*find_slot(s, hashes[old[i].node], old[i].key) = old[i];
}

static bool
reserve_nodes(struct stacks *s, size_t more)
{
	const size_t need = s->nnodes + more, nold = s->nslots;
	struct node_slot *old = s->slots, *slots;
	size_t count = nold != 0 ? nold : SLOTS_MIN;
	uint32_t *hashes;

	if (need > INT32_MAX ||
	    !ARRAY_RESERVE(s->nodes, s->node_capacity, need))
		return false;
	while (need > count - count / 4)
		count *= 2;
	if (count == nold)
		return true;
	hashes = malloc(need * sizeof(*hashes));
	slots = hashes != NULL ? empty_slots(count) : NULL;
	if (slots != NULL) {
		s->slots = slots;
		s->nslots = count;
		move_slots(s, old, nold, hashes);
		free(old);
	}
	free(hashes);
	return slots != NULL;
}

/* Returns the leaf's slot. There must be room. */
static struct node_slot *
intern_path(struct stacks *s, struct path *path)
{
	struct path_step *const end = path->steps + path->depth;
	struct path_step *const first =
	    path->known < path->depth ? path->steps + path->known : end - 1;
	uint32_t hash = first > path->steps ? first[-1].hash : 0;
	uint32_t caller = first > path->steps ? first[-1].node : PROFILE_NONE;
	struct node_slot *slot = NULL;

	for (struct path_step *step = first; step < end; step++) {
		hash = step->hash = extend_hash(hash, step->location);
		__builtin_prefetch(&s->slots[hash & (s->nslots - 1)]);
	}
	for (struct path_step *step = first; step < end; step++) {
		const struct profile_node key = { caller, step->location };

		slot = find_slot(s, step->hash, key);
		if (slot->node == PROFILE_NONE) {
			slot->key = s->nodes[s->nnodes] = key;
			slot->node = (uint32_t)s->nnodes++;
		}
		caller = step->node = slot->node;
	}
	path->known = path->depth;
	return slot;
}

static uint32_t
add_entry(struct stacks *s, struct profile_entry entry)
{
	if (s->nentries >= PROFILE_NONE ||
	    !ARRAY_RESERVE(s->entries, s->entry_capacity, s->nentries + 1))
		return PROFILE_NONE;
	s->entries[s->nentries] = entry;
	return (uint32_t)s->nentries++;
}

uint32_t
stacks_entry(
    struct stacks *s, uint32_t event, uint32_t thread, struct path *path)
{
	struct profile_entry wanted = { .event = event, .thread = thread };
	struct node_slot *leaf;
	size_t step = 0;
	uint64_t key;
	uint32_t at;

	if (!reserve_nodes(s, path->depth))
		return PROFILE_NONE;
	leaf = intern_path(s, path);
	wanted.leaf = leaf->node;
	if (leaf->entry == PROFILE_NONE)
		return leaf->entry = add_entry(s, wanted);
	key = (uint64_t)(thread ^ event << 20) << 32 | leaf->node;
	for (at = leaf->entry; at != TABLE_NONE;
	     at = table_next(&s->entry_index, key, &step))
		if (s->entries[at].thread == thread &&
		    s->entries[at].event == event)
			return at;
	at = add_entry(s, wanted);
	if (at == PROFILE_NONE || table_add(&s->entry_index, key, at))
		return at;
	s->nentries--;
	return PROFILE_NONE;
}

void
stacks_free(struct stacks *s)
{
	free(s->nodes);
	free(s->slots);
	free(s->entries);
	table_free(&s->entry_index);
	*s = (struct stacks) { 0 };
}
