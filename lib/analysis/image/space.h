/* The executable mappings of one process, shared with its forks until changed.
 */
#ifndef ANALYSIS_SPACE_H
#define ANALYSIS_SPACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mapping_state {
	MAPPING_NEW,   /* its file has yet to give the bias */
	MAPPING_READY, /* the image's address is the run-time one less `bias' */
	MAPPING_GUESSED, /* likewise, but its end is only a bound */
	MAPPING_NOT_CODE /* it holds none of its file's code */
};

struct mapping {
	uint64_t start, end, offset, bias;
	struct image *image; /* NULL for generated code */
	enum mapping_state state;
};

/* Sorted and disjoint. NULL is an empty space. */
struct space {
	struct mapping *items;
	size_t count, users;
	/* There is room on both sides, as mmap() hands out falling addresses.
	 */
	struct mapping *memory;
	size_t capacity;
};

/* The index of the first mapping that ends after the address. */
static inline size_t
space_search(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space != NULL ? space->count : 0;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (space->items[middle].end <= address)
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
	const size_t at = space_search(space, address);

	return space != NULL && at < space->count ? &space->items[at] : NULL;
}

/*
 * Replaces [start, end) with the mapping, or with nothing if that is NULL.
 * *total counts the mappings of all spaces. False if out of memory.
 */
bool space_replace(struct space **space, uint64_t start, uint64_t end,
    const struct mapping *mapping, size_t *total);
struct space *space_share(struct space *space);
void space_release(struct space *space, size_t *total);

#endif
