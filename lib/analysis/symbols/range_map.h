/*
 * Names that arrive one by one, between look-ups, and may overlap: those of a
 * log, and those of generated code. A zeroed struct is an empty map.
 */
#ifndef ANALYSIS_SYMBOLS_RANGE_MAP_H
#define ANALYSIS_SYMBOLS_RANGE_MAP_H

#include "analysis/elf/symbols.h"
#include "base/table.h"

/* The most that one name covers. */
enum { RANGE_MAP_SIZE_MAX = 64 << 20 };
/* A search looks at no more names than this in a 2 KiB block. */
enum { RANGE_SEARCH_STEPS_MAX = 4096 };

struct range_map {
	struct symbol *entries; /* oldest first */
	struct range_link *links;
	size_t count, capacity, nlinks, links_capacity;
	struct table newest; /* by block of addresses, a link */
	struct string_arena strings;
};

/* Copies the name. False if it covers too much, or out of memory. */
bool range_map_add(struct range_map *map, struct symbol symbol);

struct range_search {
	const struct range_map *map;
	uint64_t first, last, block;
	uint32_t link, steps;
};

/* Yields what overlaps a range; for one address, newest first. */
struct range_search range_map_search(
    const struct range_map *map, uint64_t start, uint64_t size);
const struct symbol *range_search_next(struct range_search *search);
/* Whether the search ended because too many names lie in its way. */
bool range_search_gave_up(const struct range_search *search);
const struct symbol *range_map_newest(
    const struct range_map *map, uint64_t address);

size_t range_map_bytes(const struct range_map *map);
void range_map_free(struct range_map *map);

#endif
