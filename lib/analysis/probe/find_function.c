/* Functions by name, in a file's own symbols or in its debug file's. */
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "analysis/elf/debug_file.h"
#include "analysis/elf/demangle.h"
#include "analysis/elf/symtab.h"
#include "analysis/probe/program.h"
#include "analysis/util/failure.h"

struct function_search {
	struct probe_points *points;
	const struct program *program;
	const char *name;
	bool has_symtab, imported, indirect, data;
	char similar[256];
};

/*
 * The length of a symbol less its version, and less the suffix of a clone that
 * takes whole calls. 0 for a piece that a call reaches through another entry.
 */
static size_t
stem_length(const char *symbol)
{
	static const char *const clones[] = { ".constprop.", ".isra.",
		".lto_priv.", ".llvm." };
	size_t length = strcspn(symbol, "@");

	if (strstr(symbol, ".cold") != NULL || strstr(symbol, ".part.") != NULL)
		return 0;
	for (size_t i = 0; i < nitems(clones); i++) {
		const char *suffix = strstr(symbol, clones[i]);

		if (suffix != NULL)
			length = min_u64(length, (size_t)(suffix - symbol));
	}
	return length;
}

struct signature_match {
	const char *rest;
	jmp_buf differs;
};

/* Leaving at the first difference bounds a name that expands without end. */
static void
compare_piece(const char *text, size_t length, void *arg)
{
	struct signature_match *comparison = arg;

	if (strncmp(comparison->rest, text, length) != 0)
		longjmp(comparison->differs, 1);
	comparison->rest += strnlen(text, length);
}

static bool
has_signature(const char *symbol, const char *signature)
{
	struct signature_match comparison = { .rest = signature };

	if (setjmp(comparison.differs) != 0)
		return false;
	return cplus_demangle_v3_callback(symbol, DMGL_PARAMS | DMGL_ANSI,
		   compare_piece, &comparison) != 0 &&
	    comparison.rest[0] == '\0';
}

static bool
has_name(const char *symbol, const char *name)
{
	const size_t length = stem_length(symbol);
	char stem[DEMANGLED_MAX], plain[DEMANGLED_MAX];

	if (strcmp(symbol, name) == 0)
		return true;
	if (length == 0 || length >= sizeof(stem))
		return false;
	memcpy(stem, symbol, length);
	stem[length] = '\0';
	if (strcmp(stem, name) == 0)
		return true;
	if (!demangle_name(stem, plain))
		return false;
	if (strcmp(plain, name) == 0)
		return true;
	return strchr(name, '(') != NULL && has_signature(stem, name);
}

static int
visit_symbol(
    struct function_search *search, const GElf_Sym *symbol, const char *name)
{
	const int type = GELF_ST_TYPE(symbol->st_info);
	struct probe_point point = { .size = symbol->st_size };

	if (!has_name(name, search->name)) {
		if (type == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
		    search->similar[0] == '\0' &&
		    strcasestr(name, search->name) != NULL)
			(void)snprintf(search->similar, sizeof(search->similar),
			    "%s", name);
	} else if (symbol->st_shndx == SHN_UNDEF) {
		search->imported = true;
	} else if (type == STT_GNU_IFUNC) {
		search->indirect = true;
	} else if (type != STT_FUNC) {
		search->data = true;
	} else if (program_offset(
		       search->program, symbol->st_value, &point.offset)) {
		return probe_points_add(search->points, point, search->name);
	}
	return 0;
}

static int
scan(struct function_search *search, const struct binary *binary)
{
	static const char *const tables[] = { ".dynsym", ".symtab" };
	struct symtab_walk walk;
	GElf_Sym symbol;

	search->has_symtab |= binary_section(binary, ".symtab") != NULL;
	for (size_t i = 0; i < nitems(tables); i++) {
		if (!symtab_begin(&walk, binary, tables[i]))
			continue;
		while (symtab_next(&walk, &symbol)) {
			const char *name = symtab_name(&walk, &symbol);

			if (name != NULL &&
			    visit_symbol(search, &symbol, name) < 0)
				return -1;
		}
	}
	return 0;
}

static int
scan_debug_file(struct function_search *search)
{
	const struct program *program = search->program;
	struct binary *debug = debug_file_find(
	    &(struct debug_query) { .build_id = &program->binary->build_id,
		.binary = program->binary,
		.path = program->path,
		.local = true });
	const int result = debug != NULL ? scan(search, debug) : 0;

	binary_close(debug);
	return result;
}

static int
not_found(const struct function_search *search)
{
	const char *name = search->name, *path = search->program->path;

	if (search->imported)
		return failure_set(FAILURE_USAGE,
		    "%s only imports \"%.200s\"; name the library that defines it",
		    path, name);
	if (search->data)
		return failure_set(FAILURE_USAGE,
		    "\"%.200s\" in %s is not a function", name, path);
	if (search->similar[0] != '\0')
		return failure_set(FAILURE_USAGE,
		    "%s has no function \"%.200s\"; did you mean %s?", path,
		    name, search->similar);
	return failure_set(FAILURE_USAGE, "%s has no function \"%.200s\"; %s",
	    path, name,
	    search->has_symtab ?
		"it may have been inlined, and nm lists the rest" :
		"it is stripped, so install its debug symbols");
}

int
probe_find_function(struct probe_points *points, const struct program *program,
    const char *name)
{
	struct function_search search = {
		.points = points, .program = program, .name = name
	};

	points->count = 0;
	if (scan(&search, program->binary) < 0 ||
	    (!search.has_symtab && scan_debug_file(&search) < 0))
		return -1;
	/* The symbol is a resolver, which runs once however many calls follow.
	 */
	if (search.indirect)
		return failure_set(FAILURE_USAGE,
		    "\"%.200s\" in %s is an indirect function, chosen at load "
		    "time; name the implementation that a profile shows",
		    name, program->path);
	return points->count > 0 ? 0 : not_found(&search);
}
