/* Functions by name, in a file's own symbols or in its debug file's. */
#include <elfutils/libdwelf.h>
#include <libiberty/demangle.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/probe/program.h"
#include "analysis/util/failure.h"

struct search {
	struct sites *sites;
	const struct program *program;
	const char *name;
	bool has_symtab, imported, indirect, data;
	char similar[256];
};

/* A version may follow the name: "memcpy@@GLIBC_2.14". */
static bool
is_called(const char *symbol, const char *name)
{
	const size_t length = strlen(name);
	char *plain;
	bool same;

	if (strncmp(symbol, name, length) == 0 &&
	    (symbol[length] == '\0' || symbol[length] == '@'))
		return true;
	if (symbol[0] != '_' || (symbol[1] != 'Z' && symbol[1] != 'R'))
		return false;
	plain = cplus_demangle(symbol,
	    DMGL_AUTO |
		(strchr(name, '(') != NULL ? DMGL_PARAMS | DMGL_ANSI : 0));
	same = plain != NULL && strcmp(plain, name) == 0;
	free(plain);
	return same;
}

static int
consider(struct search *search, const GElf_Sym *symbol, const char *name)
{
	const int type = GELF_ST_TYPE(symbol->st_info);
	struct site site = { .size = symbol->st_size };

	if (!is_called(name, search->name)) {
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
		       search->program, symbol->st_value, &site.offset)) {
		return sites_add(search->sites, site, search->name);
	}
	return 0;
}

static int
scan(struct search *search, Elf *elf)
{
	for (Elf_Scn *section = elf_nextscn(elf, NULL); section != NULL;
	     section = elf_nextscn(elf, section)) {
		GElf_Shdr header;
		GElf_Sym symbol;
		Elf_Data *data;

		if (gelf_getshdr(section, &header) == NULL ||
		    (header.sh_type != SHT_SYMTAB &&
			header.sh_type != SHT_DYNSYM))
			continue;
		search->has_symtab |= header.sh_type == SHT_SYMTAB;
		data = elf_getdata(section, NULL);
		for (int i = 0; gelf_getsym(data, i, &symbol) != NULL; i++) {
			const char *name =
			    elf_strptr(elf, header.sh_link, symbol.st_name);

			if (name != NULL && consider(search, &symbol, name) < 0)
				return -1;
		}
	}
	return 0;
}

static int
scan_debug_file(struct search *search)
{
	enum { ID_MAX = 64 };
	char hex[2 * ID_MAX + 1], path[PATH_MAX];
	const void *id, *other;
	const ssize_t size = dwelf_elf_gnu_build_id(search->program->elf, &id);
	struct program debug;
	int result = 0;

	if (size < 2 || size > ID_MAX)
		return 0;
	for (ssize_t i = 0; i < size; i++)
		(void)snprintf(
		    hex + 2 * i, 3, "%02x", ((const uint8_t *)id)[i]);
	(void)snprintf(path, sizeof(path),
	    "/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2);
	if (program_open(&debug, path) < 0)
		return 0;
	if (dwelf_elf_gnu_build_id(debug.elf, &other) == size &&
	    memcmp(id, other, (size_t)size) == 0)
		result = scan(search, debug.elf);
	program_close(&debug);
	return result;
}

static int
not_found(const struct search *search)
{
	const char *name = search->name, *path = search->program->path;

	if (search->imported)
		return fail(EX_USAGE,
		    "%s only imports \"%.200s\"; name the library that defines it",
		    path, name);
	if (search->data)
		return fail(
		    EX_USAGE, "\"%.200s\" in %s is not a function", name, path);
	if (search->similar[0] != '\0')
		return fail(EX_USAGE,
		    "%s has no function \"%.200s\"; did you mean %s?", path,
		    name, search->similar);
	return fail(EX_USAGE, "%s has no function \"%.200s\"; %s", path, name,
	    search->has_symtab ?
		"it may have been inlined, and nm lists the rest" :
		"it is stripped, so install its debug symbols");
}

int
sites_of_function(
    struct sites *sites, const struct program *program, const char *name)
{
	struct search search = {
		.sites = sites, .program = program, .name = name
	};

	sites->count = 0;
	if (scan(&search, program->elf) < 0 ||
	    (!search.has_symtab && scan_debug_file(&search) < 0))
		return -1;
	/* The symbol is a resolver, which runs once however many calls follow.
	 */
	if (search.indirect)
		return fail(EX_USAGE,
		    "\"%.200s\" in %s is an indirect function, chosen at load "
		    "time; name the implementation that a profile shows",
		    name, program->path);
	return sites->count > 0 ? 0 : not_found(&search);
}
