/* The executable mappings of one process, shared with its forks until changed.
 */
#ifndef ANALYSIS_MACHINE_ADDRESS_SPACE_H
#define ANALYSIS_MACHINE_ADDRESS_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mapping_state {
	MAPPING_NEW,   /* its file has yet to give the bias */
	MAPPING_READY, /* the image's address is the run-time one less `bias' */
	MAPPING_GUESSED, /* ready, but its end is only a bound */
	MAPPING_NOT_CODE /* it holds none of its file's code */
};

struct mapping {
	uint64_t start, end, offset, bias;
	struct image *image; /* NULL for generated code */
	enum mapping_state state;
};

enum { SPACE_LEAF_MAX = 64 };

/*
 * Neighbouring mappings. A change makes new leaves and leaves the others
 * shared, so a forked process costs only what it changes.
 */
struct space_leaf {
	size_t count, users;
	uint32_t marked_at; /* for machine_evict() */
	struct mapping items[];
};

/*
 * Sorted and disjoint. NULL is an empty space. No leaf is empty, and all but
 * the last are at least half full.
 */
struct space {
	struct space_leaf **leaves;
	size_t nleaves, capacity;
	size_t count, users;
};

/* The index of the first leaf that ends after the address. */
static inline size_t
space_search(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space->nleaves;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;
		const struct space_leaf *leaf = space->leaves[middle];

		if (leaf->items[leaf->count - 1].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The first mapping that ends after the address, or NULL. */
static inline struct mapping *
space_next(const struct space *space, uint64_t address)
{
	const size_t at = space != NULL ? space_search(space, address) : 0;
	struct space_leaf *leaf;
	size_t low = 0;

	if (space == NULL || at == space->nleaves)
		return NULL;
	leaf = space->leaves[at];
	for (size_t high = leaf->count - 1; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (leaf->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return &leaf->items[low];
}

/* The last mapping that ends at or before the address, or NULL. */
const struct mapping *space_previous(
    const struct space *space, uint64_t address);
/*
 * Replaces [start, end) with the mapping, or with nothing if that is NULL.
 * *bytes counts the memory of all spaces. False if out of memory.
 */
bool space_replace(struct space **space, uint64_t start, uint64_t end,
    const struct mapping *mapping, size_t *bytes);
struct space *space_share(struct space *space);
void space_release(struct space *space, size_t *bytes);

#endif
