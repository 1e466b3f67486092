/* From an address to its function, inlined calls and source line. */
#include "analysis/dwarf/source_lines.h"
#include "analysis/elf/debuginfod.h"
#include "analysis/elf/demangle.h"
#include "analysis/elf/untrusted_open.h"
#include "analysis/machine/image_cfi.h"
#include "analysis/machine/jit_code.h"
#include "analysis/machine/missing_file.h"
#include "analysis/machine/symbol_loader.h"

enum { PLACES_MAX = 64 };

static const struct symbol *
innermost_logged(const struct image *image, uint64_t address, bool nameless)
{
	struct range_search search =
	    range_map_search(&image->logged_names, address, 1);
	const struct symbol *best = NULL, *next;

	while ((next = range_search_next(&search)) != NULL)
		if (symbol_is_nameless(next) == nameless &&
		    (best == NULL || next->start > best->start))
			best = next;
	return best;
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
	    jit_function(image, address) :
	    innermost_logged(image, address, false);

	if (known != NULL)
		*symbol = *known;
	if (known != NULL || image->kind == IMAGE_JIT)
		return known != NULL;
	if (image->symbols == NULL)
		load_symbols(image, false);
	if (image_find_symbol(image, address, symbol, name))
		return true;
	if (image->asked_servers || image->kind == IMAGE_KERNEL)
		return false;
	image->asked_servers = true;
	if (!debuginfod_has_servers())
		return false;
	load_symbols(image, true);
	return image_find_symbol(image, address, symbol, name);
}

bool
image_find_extent(
    struct image *image, uint64_t address, uint64_t *start, uint64_t *end)
{
	const struct symbol *known = innermost_logged(image, address, true);
	struct extent extent;

	if (known != NULL)
		extent = (struct extent) { known->start, known->size };
	else if (!image_cfi_extent(image, address, &extent))
		return false;
	*start = extent.start;
	*end = extent.start + extent.size;
	return true;
}

static bool
has_dwarf(const struct binary *b)
{
	return b != NULL &&
	    (binary_section(b, ".debug_info") != NULL ||
		binary_section(b, ".zdebug_info") != NULL);
}

static const char *
why_no_dwarf(const struct image *image)
{
	if (image->binary == NULL && image->lines_file == NULL)
		return image_is_linux_kernel(image) ?
		    missing_file_text(MISSING_NO_KERNEL_DEBUG) :
		    image->problem;
	if (image->lines_file == NULL &&
	    binary_section(image->binary, ".gnu_debuglink") != NULL)
		return "its separate debug file is missing, or of another build; install it, or set DEBUGINFOD_URLS";
	return "it has no debug information; build it with -g, and do not strip it";
}

/* Returns what is wrong, or NULL. */
static const char *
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
	if (b == NULL &&
	    (!image->has_elf_addresses || image->kind == IMAGE_KERNEL))
		return why_no_dwarf(image);
	if (!has_dwarf(b))
		b = image->lines_file = debug_file_find(&query);
	if (!has_dwarf(b))
		return why_no_dwarf(image);
	if (b->header.e_type == ET_REL)
		return "a module's debug information needs relocating, which is not done";
	image->lines = lines_open(b, &query);
	return image->lines != NULL ?
	    NULL :
	    "its debug information is damaged, too large, or compressed in an unknown way";
}

/* Whether the options ask for debug information, and the image has some. */
static bool
prepare_lines(struct image *image)
{
	const struct machine_options *options = &image->context->options;
	const char *problem = NULL;

	if (image->kind == IMAGE_JIT || !(options->inlines || options->lines))
		return false;
	if (!image->lines_opened)
		problem = open_lines(image);
	if (image->lines != NULL &&
	    !binary_is_intact(
		image->lines_file != NULL ? image->lines_file : image->binary))
		problem = "it was overwritten while in use";
	if (problem != NULL)
		image_warn_of_lines(image, problem);
	return problem == NULL && image->lines != NULL;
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
	return pmci_strings_intern(&image->context->strings, path);
}

/* Stubs and start-up code, which have no source even in a build with -g. */
static bool
is_from_toolchain(const char *name)
{
	return (name[0] == '_' && name[1] != 'Z' && name[1] != 'R') ||
	    strchr(name, '@') != NULL || strstr(name, "_tm_clones") != NULL ||
	    strcmp(name, "frame_dummy") == 0;
}

static size_t
find_places(struct image *image, uint64_t address, const struct symbol *symbol,
    struct lines_place *places, size_t max)
{
	const size_t count = lines_find(image->lines, address - image->slide,
	    symbol->start - image->slide, image->context->options.inlines,
	    places, max);
	const char *problem = lines_problem(image->lines);
	char text[PATH_MAX];

	if (problem == NULL && count == 0 && !is_from_toolchain(symbol->name) &&
	    path_format(text,
		"its debug information leaves out %.200s; build all of it with -g",
		symbol->name))
		problem = text;
	if (problem != NULL)
		image_warn_of_lines(image, problem);
	return count;
}

/* Go keeps its own lines when it is linked without DWARF. */
static size_t
find_go_places(struct image *image, uint64_t address,
    struct lines_place *places, size_t max)
{
	const struct machine_options *options = &image->context->options;
	struct go_place found[PLACES_MAX];
	struct cfi_source source;
	char root[PATH_MAX];
	size_t count;

	if (image->kind != IMAGE_FILE ||
	    !(options->inlines || options->lines) || image->lines != NULL ||
	    !image_cfi_source(image, &source, root) ||
	    has_dwarf(source.binary) || !binary_is_intact(source.binary))
		return 0;
	count = pclntab_places(cfi_pclntab(image->cfi, source.binary), address,
	    options->inlines, found, max);
	for (size_t i = 0; i < count; i++)
		places[i] =
		    (struct lines_place) { .function = found[i].function,
			    .file = found[i].file,
			    .line = found[i].line };
	return count;
}

static struct lines_place
place_without_dwarf(
    const struct image *image, const struct symbol *symbol, uint64_t address)
{
	struct lines_place place = { 0 };

	if (image->kind == IMAGE_JIT)
		place.file =
		    jit_logged_line(image, symbol, address, &place.line);
	return place;
}

/* Each name is demangled once. False if out of memory. */
static bool
set_names(struct image_context *context, const char *linkage_name,
    struct source_frame *frame)
{
	const uint32_t linked =
	    pmci_strings_index(&context->strings, linkage_name);
	uint32_t demangled = table_get(&context->demangled, linked);
	char text[DEMANGLED_MAX];

	if (linked == TABLE_NONE)
		return false;
	if (demangled == TABLE_NONE) {
		demangled = demangle_name(linkage_name, text) ?
		    pmci_strings_index(&context->strings, text) :
		    linked;
		if (demangled == TABLE_NONE ||
		    !table_add(&context->demangled, linked, demangled))
			return false;
	}
	frame->linkage_name = context->strings.items[linked];
	frame->name = context->strings.items[demangled];
	return true;
}

size_t
image_describe(struct image *image, uint64_t address,
    struct source_frame *frames, size_t max)
{
	struct lines_place places[PLACES_MAX];
	char name[SYMBOL_NAME_MAX + 1];
	struct symbol symbol;
	const bool named =
	    max > 0 && find_function(image, address, &symbol, name);
	size_t count =
	    find_go_places(image, address, places, min_u64(max, PLACES_MAX));

	if (count == 0 && prepare_lines(image) && named)
		count = find_places(
		    image, address, &symbol, places, min_u64(max, PLACES_MAX));
	if (!named)
		return 0;
	if (count == 0)
		places[count++] = place_without_dwarf(image, &symbol, address);
	for (size_t i = 0; i < count; i++) {
		const bool inlined = i + 1 < count;

		frames[i] = (struct source_frame) { .start = symbol.start,
			.end = symbol.start + symbol.size,
			.inlined = inlined };
		if (!set_names(image->context,
			inlined ? places[i].function : symbol.name, &frames[i]))
			return 0;
		if (image->context->options.lines) {
			frames[i].file = source_path(image, &places[i]);
			frames[i].line = places[i].line;
		}
	}
	return count;
}

size_t
image_describe_source(struct image *image, uint64_t address,
    struct source_frame *frames, size_t max)
{
	struct machine_options *options = &image->context->options;
	const struct machine_options usual = *options;
	const bool warned = image->warned_of_lines;
	size_t count;

	options->inlines = options->lines = image->warned_of_lines = true;
	count = image_describe(image, address, frames, max);
	image->warned_of_lines = warned;
	*options = usual;
	return count;
}

size_t
image_find_scopes(struct image *image, uint64_t address, uint64_t entry,
    struct lines_scope *scopes, size_t max)
{
	struct machine_options *options = &image->context->options;
	const bool lines = options->lines;
	bool prepared;

	options->lines = true;
	prepared = prepare_lines(image);
	options->lines = lines;
	return prepared ?
	    lines_find_scopes(image->lines, address - image->slide,
		entry - image->slide, scopes, max) :
	    0;
}

const char *
image_function_at(struct image *image, uint64_t address)
{
	char name[SYMBOL_NAME_MAX + 1];
	struct source_frame frame;
	struct symbol symbol;

	return find_function(image, address, &symbol, name) &&
		symbol.start == address &&
		set_names(image->context, symbol.name, &frame) ?
	    frame.name :
	    NULL;
}
