/*
 * A hash table from 64-bit keys to 32-bit values, usually array indexes. A
 * zeroed struct is an empty table. Where the key is itself a hash of something
 * larger, store with table_add() and compare what table_next() yields.
 */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define TABLE_NONE UINT32_MAX

struct table_slot {
	uint64_t key;
	uint32_t value; /* TABLE_NONE in a free slot */
} __attribute__((packed, aligned(4)));

struct table {
	struct table_slot *slots;
	size_t count, mask;
};

static inline uint64_t
hash_mix(uint64_t a, uint64_t b)
{
	__extension__ const unsigned __int128 product =
	    (unsigned __int128)(a ^ UINT64_C(0x9e3779b97f4a7c15)) *
	    (b ^ UINT64_C(0xd1b54a32d192ed03));

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t
hash_bytes(const void *data, size_t size, uint64_t seed)
{
	const uint8_t *at = data;
	uint64_t hash = seed + size, word;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_mix(hash, word);
	}
	word = 0;
	if (size > 0)
		memcpy(&word, at, size);
	return hash_mix(hash, word);
}

/* Accepts NULL. */
static inline uint64_t
hash_text(const char *text, uint64_t seed)
{
	return text != NULL ? hash_bytes(text, strlen(text), seed) : seed;
}

static inline size_t
table_home(const struct table *t, uint64_t key)
{
	return hash_mix(key, 0) & t->mask;
}

/* Starts to bring in the key's slot, for a look-up that comes soon. */
static inline void
table_prefetch(const struct table *t, uint64_t key)
{
	if (t->slots != NULL)
		__builtin_prefetch(&t->slots[table_home(t, key)]);
}

/*
 * For prefetching, with no branch: the key's value if it is in its first slot,
 * or else 0. The table must not be empty.
 */
static inline uint32_t
table_guess(const struct table *t, uint64_t key)
{
	const struct table_slot *slot = &t->slots[table_home(t, key)];

	return slot->value &
	    -(uint32_t)((slot->key == key) & (slot->value != TABLE_NONE));
}

/* Each value under `key' in turn, then TABLE_NONE. *step starts at 0. */
static inline uint32_t
table_next(const struct table *t, uint64_t key, size_t *step)
{
	if (t->slots == NULL)
		return TABLE_NONE;
	for (const size_t home = table_home(t, key);;) {
		const struct table_slot *slot =
		    &t->slots[(home + (*step)++) & t->mask];

		if (slot->value == TABLE_NONE || slot->key == key)
			return slot->value;
	}
}

static inline uint32_t
table_get(const struct table *t, uint64_t key)
{
	size_t step = 0;

	return table_next(t, key, &step);
}

static inline void
table_place(struct table *t, struct table_slot slot)
{
	size_t at = table_home(t, slot.key);

	while (t->slots[at].value != TABLE_NONE)
		at = (at + 1) & t->mask;
	t->slots[at] = slot;
}

static inline bool
table_grow(struct table *t)
{
	const struct table old = *t;
	const size_t size = old.slots == NULL ? 16 : (old.mask + 1) * 2;
	struct table_slot *slots = malloc(size * sizeof(*slots));

	if (slots == NULL)
		return false;
	memset(slots, 0xff, size * sizeof(*slots));
	t->slots = slots;
	t->mask = size - 1;
	for (size_t i = 0; old.slots != NULL && i <= old.mask; i++)
		if (old.slots[i].value != TABLE_NONE)
			table_place(t, old.slots[i]);
	free(old.slots);
	return true;
}

/* Adds a value beside any others under the key. False if out of memory. */
static inline bool
table_add(struct table *t, uint64_t key, uint32_t value)
{
	if ((t->slots == NULL || t->count >= t->mask - t->mask / 4) &&
	    !table_grow(t))
		return false;
	table_place(t, (struct table_slot) { key, value });
	t->count++;
	return true;
}

/* Adds or replaces the key's one value. False if out of memory. */
static inline bool
table_set(struct table *t, uint64_t key, uint32_t value)
{
	size_t step = 0;

	if (table_next(t, key, &step) == TABLE_NONE)
		return table_add(t, key, value);
	t->slots[(table_home(t, key) + step - 1) & t->mask].value = value;
	return true;
}

static inline void
table_remove(struct table *t, uint64_t key)
{
	size_t step = 0, at;

	if (table_next(t, key, &step) == TABLE_NONE)
		return;
	at = (table_home(t, key) + step - 1) & t->mask;
	t->slots[at].value = TABLE_NONE;
	t->count--;
	/* What follows in the run may have been displaced by the slot. */
	while (t->slots[at = (at + 1) & t->mask].value != TABLE_NONE) {
		const struct table_slot moved = t->slots[at];

		t->slots[at].value = TABLE_NONE;
		table_place(t, moved);
	}
}

static inline void
table_free(struct table *t)
{
	free(t->slots);
	*t = (struct table) { 0 };
}

#endif
