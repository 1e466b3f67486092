#include "analysis/symbols/range_map.h"

#include "base/array.h"

enum { BLOCK = 2048 };

/* Each block of addresses has a list of the entries that touch it. */
struct range_link {
	uint32_t entry, older;
};

bool
range_map_add(struct range_map *map, struct symbol symbol)
{
	const uint64_t last = symbol.start + symbol.size - 1;

	if (symbol.size == 0 || symbol.size > RANGE_MAP_SIZE_MAX ||
	    last < symbol.start ||
	    !ARRAY_RESERVE(map->entries, map->capacity, map->count + 1) ||
	    !ARRAY_RESERVE(map->links, map->links_capacity,
		map->nlinks + symbol.size / BLOCK + 2))
		return false;
	symbol.name = pmci_arena_copy(
	    &map->strings, symbol.name, strnlen(symbol.name, SYMBOL_NAME_MAX));
	if (symbol.name == NULL)
		return false;
	map->entries[map->count++] = symbol;
	for (uint64_t b = symbol.start / BLOCK; b <= last / BLOCK; b++) {
		map->links[map->nlinks] =
		    (struct range_link) { (uint32_t)map->count - 1,
			    table_get(&map->newest, b) };
		if (!table_set(&map->newest, b, (uint32_t)map->nlinks++))
			return false;
	}
	return true;
}

struct range_search
range_map_search(const struct range_map *map, uint64_t start, uint64_t size)
{
	return (struct range_search) { .map = map,
		.first = start,
		.last = start + size - 1,
		.block = start / BLOCK,
		.link = table_get(&map->newest, start / BLOCK) };
}

const struct symbol *
range_search_next(struct range_search *s)
{
	while (s->steps++ < RANGE_SEARCH_STEPS_MAX) {
		const struct symbol *entry;

		if (s->link == TABLE_NONE) {
			if (s->block >= s->last / BLOCK)
				break;
			s->link = table_get(&s->map->newest, ++s->block);
			continue;
		}
		entry = &s->map->entries[s->map->links[s->link].entry];
		s->link = s->map->links[s->link].older;
		if (entry->start <= s->last &&
		    entry->start + entry->size - 1 >= s->first)
			return entry;
	}
	return NULL;
}

const struct symbol *
range_map_newest(const struct range_map *map, uint64_t address)
{
	struct range_search search = range_map_search(map, address, 1);

	return range_search_next(&search);
}

bool
range_search_gave_up(const struct range_search *s)
{
	return s->steps > RANGE_SEARCH_STEPS_MAX;
}

size_t
range_map_bytes(const struct range_map *map)
{
	return map->capacity * sizeof(*map->entries) +
	    map->links_capacity * sizeof(*map->links) +
	    map->newest.mask * sizeof(*map->newest.slots) + map->strings.bytes;
}

void
range_map_free(struct range_map *map)
{
	free(map->entries);
	free(map->links);
	table_free(&map->newest);
	pmci_arena_free(&map->strings);
	*map = (struct range_map) { 0 };
}
