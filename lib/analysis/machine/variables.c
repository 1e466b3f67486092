#include "analysis/machine/variables.h"

#include "analysis/elf/debug_file.h"
#include "analysis/elf/symtab.h"
#include "analysis/machine/process.h"
#include "base/macros.h"

static void
add_table(struct symbols *variables, const struct binary *b, const char *table)
{
	struct symtab_walk walk;
	const char *name;
	GElf_Sym entry;

	if (!symtab_begin(&walk, b, table))
		return;
	while (symtab_next(&walk, &entry))
		if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT &&
		    entry.st_size != 0 && entry.st_shndx != SHN_UNDEF &&
		    entry.st_shndx != SHN_ABS &&
		    (name = symtab_name(&walk, &entry)) != NULL &&
		    *name != '\0')
			symbols_add(variables,
			    (struct symbol) { entry.st_value,
				(uint32_t)min_u64(entry.st_size, UINT32_MAX),
				SYMBOL_LABEL + 1, name });
}

/* NULL if out of memory. */
static const struct symbols *
variables_of(struct image *image, const struct binary *b)
{
	char root[PATH_MAX];
	struct symbols *s = image->variables;

	if (s != NULL || (s = image->variables = calloc(1, sizeof(*s))) == NULL)
		return s;
	if (!symtab_is_unstripped(b))
		s->debug = debug_file_find(
		    &(struct debug_query) { .build_id = &b->build_id,
			.binary = b,
			.path = image->path,
			.root = image_root(image, root),
			.local = true });
	if (s->debug != NULL)
		add_table(s, s->debug, ".symtab");
	add_table(s, b, ".symtab");
	add_table(s, b, ".dynsym");
	symbols_sort(s);
	return s;
}

/* A thread's variables lie elsewhere than their section says. */
static const struct section *
section_at(const struct binary *b, uint64_t address)
{
	for (size_t i = 0; i < b->nsections; i++) {
		const GElf_Shdr *header = &b->sections[i].header;

		if (address - header->sh_addr < header->sh_size &&
		    (header->sh_flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
			return &b->sections[i];
	}
	return NULL;
}

void
machine_code_around(struct machine *machine, int32_t pid, uint64_t address,
    const struct mapping *around[static 2])
{
	const struct process *p = process_find(machine, pid);
	const struct space *space = p != NULL ? p->space : NULL;

	around[0] = space_previous(space, address);
	around[1] = space_next(space, address);
	for (size_t i = 0; i < 2; i++)
		if (around[i] != NULL)
			around[i] = around[i]->image != NULL &&
				around[i]->image->kind == IMAGE_FILE ?
			    process_mapping(p, around[i]->start) :
			    NULL;
}

static bool
maps_file(const struct data_spaces *spaces, int32_t pid, uint64_t address,
    const struct image *image)
{
	struct data_mapping found;

	return data_spaces_find(spaces, pid, address, &found) &&
	    strcmp(found.path, image->path) == 0;
}

static bool
find_in_file(struct image *image, const struct binary *b, uint64_t address,
    struct data_symbol *variable)
{
	const struct section *section = section_at(b, address);
	const struct symbols *variables;
	const struct symbol *symbol;

	if (section == NULL || section->name == NULL ||
	    !binary_looks_intact(b) ||
	    (variables = variables_of(image, b)) == NULL)
		return false;
	symbol = symbols_find(variables, address);
	*variable = symbol != NULL ?
	    (struct data_symbol) { image, symbol->name, symbol->start,
		    symbol->size, false } :
	    (struct data_symbol) { image, section->name,
		    section->header.sh_addr, section->header.sh_size, true };
	return true;
}

bool
machine_find_variable(struct machine *machine, const struct data_spaces *spaces,
    int32_t pid, uint64_t address, struct data_symbol *variable)
{
	const struct mapping *around[2];

	machine_code_around(machine, pid, address, around);
	for (size_t i = 0; i < 2; i++) {
		struct image *image =
		    around[i] != NULL ? around[i]->image : NULL;
		const struct binary *b;

		/* After dlclose(3), other memory may have taken its place. */
		if (image == NULL ||
		    !maps_file(spaces, pid, around[i]->start, image))
			continue;
		if ((b = image_binary(image)) == NULL) {
			if (image->problem != NULL &&
			    maps_file(spaces, pid, address, image))
				image_warn(image, image->problem);
		} else if (find_in_file(
			       image, b, address - around[i]->bias, variable)) {
			return true;
		}
	}
	return false;
}
