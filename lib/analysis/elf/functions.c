#include "analysis/elf/functions.h"

#include "analysis/elf/symtab.h"
#include "base/macros.h"

/* The executable section that an entry names a place in, or NULL. */
static const GElf_Shdr *
code_section(const struct binary *b, const GElf_Sym *entry)
{
	const unsigned type = GELF_ST_TYPE(entry->st_info);
	const struct section *s;

	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    entry->st_shndx >= b->nsections)
		return NULL;
	s = &b->sections[entry->st_shndx];
	/* Of a kernel module, only the place of .text is known. */
	if (b->header.e_type == ET_REL && strcmp(s->name, ".text") != 0)
		return NULL;
	return (s->header.sh_flags & SHF_EXECINSTR) &&
		entry->st_value - s->header.sh_addr < s->header.sh_size ?
	    &s->header :
	    NULL;
}

static uint32_t
rank_of(const GElf_Sym *entry)
{
	const unsigned binding = GELF_ST_BIND(entry->st_info);

	if (entry->st_size == 0)
		return SYMBOL_LABEL;
	return binding == STB_WEAK ? 1 : binding == STB_LOCAL ? 2 : 3;
}

/* Returns whether the file has such a table. */
static bool
add_table(struct symbols *s, const struct binary *b, const char *table_name)
{
	/* A label reaches the next symbol only if none between was stripped. */
	const bool labels =
	    strcmp(table_name, ".symtab") == 0 && symtab_is_unstripped(b);
	struct symtab_walk walk;
	const bool found = symtab_begin(&walk, b, table_name);
	GElf_Sym entry;

	while (found && symtab_next(&walk, &entry)) {
		const GElf_Shdr *code = code_section(b, &entry);
		const char *name;
		uint64_t size;

		if (code == NULL || (entry.st_size == 0 && !labels))
			continue;
		name = symtab_name(&walk, &entry);
		/* Arm's $x and $d mark code and data, not functions. */
		if (name == NULL || entry.st_name == 0 ||
		    (entry.st_size == 0 && (name[0] == '$' || name[0] == '.')))
			continue;
		if (b->header.e_machine == EM_ARM)
			entry.st_value &= ~UINT64_C(1);
		size = code->sh_addr + code->sh_size - entry.st_value;
		if (entry.st_size != 0)
			size = min_u64(size, entry.st_size);
		symbols_add(s,
		    (struct symbol) { entry.st_value,
			(uint32_t)min_u64(size, UINT32_MAX), rank_of(&entry),
			name });
	}
	s->incomplete |= walk.damaged;
	return found;
}

/* The file offset that a dynamic tag points to, or `limit' if it is absent. */
static uint64_t
dynamic_offset(const struct binary *b, uint64_t tag, uint64_t limit)
{
	const bool wide = b->header.e_ident[EI_CLASS] == ELFCLASS64;
	const struct section dynamic = { .header = {
					     .sh_offset = b->dynamic.p_offset,
					     .sh_size = b->dynamic.p_filesz } };

	for (struct cursor c = binary_contents(b, &dynamic);
	     cursor_left(&c) > 0;) {
		const uint64_t found = wide ? cursor_u64(&c) : cursor_u32(&c);
		uint64_t address = wide ? cursor_u64(&c) : cursor_u32(&c);

		if (found != tag)
			continue;
		if (address >= b->loaded_at && b->header.e_type == ET_DYN)
			address -= b->loaded_at;
		return min_u64(
		    address - b->first_load.p_vaddr + b->first_load.p_offset,
		    limit);
	}
	return limit;
}

/* With no section table, the symbols reach to whichever table comes next. */
static void
add_dynamic(struct symbols *s, const struct binary *b)
{
	static const uint64_t others[] = { DT_STRTAB, DT_VERSYM, DT_HASH,
		DT_GNU_HASH };
	const uint64_t start = dynamic_offset(b, DT_SYMTAB, b->size);
	const uint64_t strings = dynamic_offset(b, DT_STRTAB, b->size);
	struct section table = { .header = { .sh_offset = start,
				     .sh_size = b->size - start } };
	GElf_Sym entry;

	for (size_t i = 0; i < nitems(others); i++)
		table.header.sh_size = min_u64(table.header.sh_size,
		    dynamic_offset(b, others[i], b->size) - start);
	for (uint64_t i = 1;
	     i <= SYMBOLS_MAX && symtab_entry(b, &table, i, &entry); i++) {
		struct cursor name = cursor_over(b->bytes, b->size);

		cursor_skip(&name, strings + entry.st_name);
		if (GELF_ST_TYPE(entry.st_info) == STT_FUNC &&
		    entry.st_size != 0 && binary_is_code(b, entry.st_value))
			symbols_add(s,
			    (struct symbol) { entry.st_value,
				(uint32_t)min_u64(entry.st_size, UINT32_MAX),
				rank_of(&entry), cursor_string(&name) });
	}
}

void
symbols_add_elf(struct symbols *s, const struct binary *b)
{
	const struct section *mini = binary_section(b, ".gnu_debugdata");
	const bool full = add_table(s, b, ".symtab");

	/* A partly stripped symtab may lack what dynsym has. */
	if (!full || !symtab_is_unstripped(b))
		(void)add_table(s, b, ".dynsym");
	if (b->header.e_shnum == 0)
		add_dynamic(s, b);
	/* libelf takes a section table that was cut off for none. */
	if (b->nsections == 0 && b->header.e_shnum != 0)
		s->incomplete = true;
	if (full || mini == NULL || s->mini != NULL)
		return;
	s->mini = symtab_open_mini(b);
	if (s->mini == NULL || !add_table(s, s->mini, ".symtab"))
		s->incomplete = true;
}
