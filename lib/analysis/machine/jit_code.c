#include "analysis/machine/jit_code.h"

#include "base/array.h"

/* In place of an index of the logged names. */
#define NAME_UNKNOWN (TABLE_NONE - 1)

enum { CROWDED_ADDRESSES_MAX = 1 << 20 };

/* The function that was logged first at an address, if that can be told. */
static const struct symbol *
oldest(const struct range_map *names, uint64_t address)
{
	struct range_search search = range_map_search(names, address, 1);
	const struct symbol *found = NULL, *next;

	while ((next = range_search_next(&search)) != NULL)
		found = next;
	return range_search_gave_up(&search) ? NULL : found;
}

/* Generations are numbered from 0, the first image not being one of them. */
static struct image *
generation(struct machine *m, struct process *p, uint32_t number)
{
	struct generations *g = &p->jit_image->generations;
	struct image *image;

	if (number < g->count)
		return g->images[number];
	if (!ARRAY_RESERVE(g->images, g->capacity, g->count + 1) ||
	    (image = image_table_add_jit(m, p)) == NULL)
		return NULL;
	return g->images[g->count++] = image;
}

struct image *
jit_image_at(struct machine *m, struct process *p, uint64_t address)
{
	struct image *const first = process_jit_image(m, p), *image;
	const struct symbol *newest;
	struct generations *g;
	uint32_t name, number;

	if (first == NULL)
		return NULL;
	g = &first->generations;
	newest = range_map_newest(&first->logged_names, address);
	if (g->name_dropped)
		name = NAME_UNKNOWN;
	else if (newest != NULL &&
	    newest != oldest(&first->logged_names, address))
		name = (uint32_t)(newest - first->logged_names.entries);
	else
		return first;
	number = table_get(&g->latest_by_address, address);
	if (number != TABLE_NONE &&
	    table_get(&g->images[number]->name_by_address, address) == name)
		return g->images[number];
	number = number != TABLE_NONE ? number + 1 : 0;
	if ((image = generation(m, p, number)) == NULL ||
	    !table_set(&image->name_by_address, address, name) ||
	    !table_set(&g->latest_by_address, address, number))
		return NULL;
	return image;
}

static const struct symbol *
logged_function(const struct image *image, uint64_t address)
{
	const struct range_map *names = &image->first->logged_names;
	const uint32_t name = table_get(&image->name_by_address, address);

	if (image == image->first)
		return oldest(names, address);
	return name < names->count ? &names->entries[name] : NULL;
}

static void
count_crowded(const struct image *image, uint64_t address)
{
	struct table *crowded = &image->context->crowded_addresses;

	if (crowded->count < CROWDED_ADDRESSES_MAX)
		(void)table_set(crowded, hash_mix(address, image->id), 0);
}

const struct symbol *
jit_listed_function(const struct image *image, uint64_t address)
{
	struct range_search search =
	    range_map_search(&image->perf_map->names, address, 1);
	const struct symbol *found = range_search_next(&search);

	if (range_search_gave_up(&search))
		count_crowded(image, address);
	return found;
}

static const struct symbol *
find_function(struct image *image, uint64_t address)
{
	const struct machine_options *options = &image->context->options;
	const struct symbol *found = logged_function(image, address);
	const struct perf_map_origin origin = { image->from.pid, options->root,
		options->live, image->from.wall_ns };

	/* By now, the file of that pid may well be another process's. */
	if (found != NULL || image != image->first ||
	    range_map_newest(&image->logged_names, address) != NULL ||
	    (options->root == NULL &&
		(image->logged || image->from.host == HOST_OTHER)))
		return found;
	if (image->perf_map == NULL &&
	    (image->perf_map = perf_map_create(&origin)) == NULL)
		return NULL;
	if (!image->opened || options->live)
		(void)perf_map_read(image->perf_map, UINT64_MAX);
	image->opened = true;
	return jit_listed_function(image, address);
}

const struct symbol *
jit_function(struct image *image, uint64_t address)
{
	const struct symbol *found = find_function(image, address);
	struct range_search search =
	    range_map_search(&image->logged_names, address, 1);

	if (found != NULL)
		return found;
	while (range_search_next(&search) != NULL)
		continue;
	if (range_search_gave_up(&search))
		count_crowded(image, address);
	return NULL;
}
