#include "analysis/machine/jit_code.h"

#include <stdio.h>

#include "analysis/machine/process.h"
#include "analysis/util/failure.h"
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
	    range_map_search(&image->jit->map->names, address, 1);
	const struct symbol *found = range_search_next(&search);

	if (range_search_gave_up(&search))
		count_crowded(image, address);
	return found;
}

/*
 * A recorder has read the map to its end, unless the process ran on. By now,
 * the file of that pid may well be another process's.
 */
static bool
may_read_files(const struct image *image)
{
	const struct machine_options *options = &image->context->options;

	if (options->root != NULL)
		return true;
	if (image->logged)
		return !options->live && !image->ended &&
		    image->from.host == HOST_THIS;
	return image->from.host != HOST_OTHER;
}

static struct jit_source *
source_of(struct image *image)
{
	const struct machine_options *options = &image->context->options;
	const struct perf_map_origin origin = { image->from.pid, options->root,
		options->live, image->from.wall_ns };

	if (!may_read_files(image))
		return NULL;
	if (image->jit == NULL)
		image->jit = jit_source_create(&origin);
	return image->jit;
}

static const struct symbol *
find_function(struct image *image, uint64_t address)
{
	const struct symbol *found = logged_function(image, address);

	if (found != NULL || image != image->first ||
	    range_map_newest(&image->logged_names, address) != NULL ||
	    source_of(image) == NULL)
		return found;
	jit_source_read(image->jit);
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

struct jit_source *
process_jit_source(struct machine *m, struct process *p)
{
	struct image *const image = process_jit_image(m, p);
	struct jit_source *const source =
	    image != NULL ? source_of(image) : NULL;

	if (source == NULL)
		return NULL;
	source->untimed = m->other_clock;
	if (source->parent == NULL)
		source->parent = jit_source_share(p->parent_jit);
	return source;
}

struct pmc_record_symbol
jit_line_body(const struct symbol *function, const struct jit_line *line)
{
	return (struct pmc_record_symbol) { .start = line->start,
		.length = line->end - line->start,
		.name = function->name,
		.file = line->file,
		.line = line->line };
}

int
jit_apply_line(struct machine *m, const struct pmc_record *record)
{
	const struct pmc_record_symbol *const from = &record->u.symbol;
	struct process *const p = process_find(m, record->pid);
	struct image *const image = p != NULL ? process_jit_image(m, p) : NULL;
	char text[SYMBOL_NAME_MAX + 1];
	size_t before;

	if (image == NULL || from->name == NULL || from->file == NULL ||
	    from->length == 0 || from->length > RANGE_MAP_SIZE_MAX ||
	    from->start + from->length < from->start ||
	    (size_t)snprintf(text, sizeof(text), "%s\n%s", from->name,
		from->file) >= sizeof(text))
		return 0;
	if (m->logged_name_bytes > LOGGED_NAME_BYTES_MAX) {
		m->excess.name_bytes++;
		return 0;
	}
	before = range_map_bytes(&image->logged_lines);
	if (!range_map_add(&image->logged_lines,
		(struct symbol) {
		    from->start, (uint32_t)from->length, from->line, text }))
		return failure_no_memory();
	m->logged_name_bytes += range_map_bytes(&image->logged_lines) - before;
	return 0;
}

const char *
jit_logged_line(const struct image *image, const struct symbol *function,
    uint64_t address, uint32_t *line)
{
	struct range_search search =
	    range_map_search(&image->first->logged_lines, address, 1);
	const size_t length = strlen(function->name);
	const struct symbol *found;

	while ((found = range_search_next(&search)) != NULL)
		if (strncmp(found->name, function->name, length) == 0 &&
		    found->name[length] == '\n')
			break;
	if (found != NULL && line != NULL)
		*line = found->rank;
	return found != NULL ? found->name + length + 1 : NULL;
}
