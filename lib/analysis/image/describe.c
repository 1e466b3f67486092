/* From an address to its function, inlined calls and source line. */
#include "analysis/image/files.h"
#include "analysis/image/generated.h"
#include "analysis/image/lines.h"
#include "analysis/image/loader.h"

enum { PLACES_MAX = 64 };

static const struct symbol *
innermost_logged(const struct image *image, uint64_t address)
{
	struct ledger_search search =
	    ledger_search(&image->logged_names, address, 1);
	const struct symbol *best = NULL, *next;

	while ((next = ledger_next(&search)) != NULL)
		if (best == NULL || next->start > best->start)
			best = next;
	return best;
}

static const struct symbol *
find_generated(struct image *image, uint64_t address)
{
	const struct machine_options *options = &image->commons->options;
	const struct symbol *found = generated_function(image, address);
	const struct jitmap_origin origin = { image->from.pid, options->root,
		options->live, image->from.wall_ns };

	/* By now, the file of that pid may well be another process's. */
	if (found != NULL || image != image->first ||
	    ledger_newest(&image->logged_names, address) != NULL ||
	    (options->root == NULL &&
		(image->logged || image->from.host == HOST_OTHER)))
		return found;
	if (image->jitmap == NULL &&
	    (image->jitmap = jitmap_create(&origin)) == NULL)
		return NULL;
	if (!image->opened || options->live)
		(void)jitmap_read(image->jitmap, UINT64_MAX);
	image->opened = true;
	return ledger_newest(&image->jitmap->names, address);
}

static void
load_symbols(struct image *image, bool remote)
{
	struct symbol_load load;

	symbol_load_prepare(&load, image, remote);
	symbol_load_run(&load);
	symbol_load_finish(&load, image);
}

/* The log is asked first, then the disk, then the network. */
static bool
find_function(struct image *image, uint64_t address, struct symbol *symbol,
    char name[SYMBOL_NAME_MAX + 1])
{
	const struct symbol *known = image->kind == IMAGE_JIT ?
	    find_generated(image, address) :
	    innermost_logged(image, address);

	if (known != NULL)
		*symbol = *known;
	if (known != NULL || image->kind == IMAGE_JIT)
		return known != NULL;
	if (image->symbols == NULL)
		load_symbols(image, false);
	if (image_find_symbol(image, address, symbol, name))
		return true;
	if (image->asked_servers || !debugfile_has_servers() ||
	    image->kind == IMAGE_KERNEL)
		return false;
	image->asked_servers = true;
	load_symbols(image, true);
	return image_find_symbol(image, address, symbol, name);
}

static void
open_lines(struct image *image)
{
	const struct binary *b = image_binary(image);
	char root[PATH_MAX];
	const struct debug_query query = {
		.build_id = b != NULL ? &b->build_id : &image->from.build_id,
		.binary = b,
		.path = image->path,
		.root = image_root(image, root),
		.local = true,
		.remote = true
	};

	image->lines_opened = true;
	if (b == NULL && (!image->placed || image->kind == IMAGE_KERNEL))
		return;
	if (b == NULL ||
	    (binary_section(b, ".debug_info") == NULL &&
		binary_section(b, ".zdebug_info") == NULL))
		b = image->lines_file = debugfile_find(&query);
	/* A module's DWARF would need relocating. */
	if (b != NULL && b->header.e_type != ET_REL)
		image->lines = lines_open(b, &query);
}

static const char *
source_path(struct image *image, const struct lines_place *place)
{
	char path[PATH_MAX];
	const bool join = place->file != NULL && place->file[0] != '/' &&
	    place->directory != NULL && place->directory[0] == '/';

	if (place->file == NULL ||
	    !path_format(path, "%s%s%s", join ? place->directory : "",
		join ? "/" : "", place->file))
		return NULL;
	return spellings_add(&image->commons->spellings, path, false).text;
}

static size_t
find_places(struct image *image, uint64_t address, struct lines_place *places,
    size_t max)
{
	const struct machine_options *options = &image->commons->options;
	size_t count = 0;

	if (image->kind != IMAGE_JIT && (options->inlines || options->lines)) {
		if (!image->lines_opened)
			open_lines(image);
		if (image->lines != NULL &&
		    binary_is_intact(image->lines_file != NULL ?
			    image->lines_file :
			    image->binary))
			count = lines_find(image->lines, address - image->slide,
			    options->inlines, places, max);
	}
	if (count == 0)
		places[count++] = (struct lines_place) { 0 };
	return count;
}

size_t
image_describe(struct image *image, uint64_t address,
    struct source_frame *frames, size_t max)
{
	struct lines_place places[PLACES_MAX];
	char name[SYMBOL_NAME_MAX + 1];
	struct symbol symbol;
	size_t count;

	if (max == 0 || !find_function(image, address, &symbol, name))
		return 0;
	count = find_places(image, address, places, min_u64(max, PLACES_MAX));
	for (size_t i = 0; i < count; i++) {
		const bool inlined = i + 1 < count;
		const struct spelling spelling =
		    spellings_add(&image->commons->spellings,
			inlined ? places[i].function : symbol.name, true);

		if (spelling.text == NULL)
			return 0;
		frames[i] = (struct source_frame) { .name = spelling.plain,
			.linkage_name = spelling.text,
			.start = symbol.start,
			.end = symbol.start + symbol.size,
			.inlined = inlined };
		if (image->commons->options.lines) {
			frames[i].file = source_path(image, &places[i]);
			frames[i].line = places[i].line;
		}
	}
	return count;
}
