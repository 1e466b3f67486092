/* Functions from symtab, dynsym and MiniDebugInfo. */
#include "analysis/elf/symtab.h"

#include <lzma.h>

#include "analysis/elf/symbols.h"
#include "base/array.h"
#include "base/macros.h"

enum { ENTRIES_MAX = 1 << 23, MINI_BYTES_MAX = 64 << 20 };

bool
symtab_entry(const struct binary *b, const struct section *table,
    uint64_t index, GElf_Sym *entry)
{
	const bool wide = b->header.e_ident[EI_CLASS] == ELFCLASS64;
	struct cursor c = binary_contents(b, table);

	cursor_skip(&c, index * (wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)));
	entry->st_name = cursor_u32(&c);
	if (!wide) {
		entry->st_value = cursor_u32(&c);
		entry->st_size = cursor_u32(&c);
	}
	entry->st_info = cursor_u8(&c);
	entry->st_other = cursor_u8(&c);
	entry->st_shndx = cursor_u16(&c);
	if (wide) {
		entry->st_value = cursor_u64(&c);
		entry->st_size = cursor_u64(&c);
	}
	return !c.failed;
}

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

/*
 * A label can be taken to reach the next symbol only if no function between
 * them has been stripped, as the local ones are first.
 */
static bool
has_local_functions(const struct binary *b, const struct section *table)
{
	GElf_Sym entry;

	for (uint64_t i = 1; i < min_u64(table->header.sh_info, ENTRIES_MAX) &&
	     symtab_entry(b, table, i, &entry);
	     i++)
		if (entry.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
			return true;
	return false;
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
	const struct section *table = binary_section(b, table_name);
	GElf_Sym entry;
	bool labels;

	if (table == NULL)
		return false;
	if (binary_contents(b, table).size != table->header.sh_size ||
	    table->header.sh_size > ENTRIES_MAX * sizeof(Elf64_Sym)) {
		s->incomplete = true;
		return false;
	}
	labels = table->header.sh_type == SHT_SYMTAB &&
	    has_local_functions(b, table);
	for (uint64_t i = 1; symtab_entry(b, table, i, &entry); i++) {
		const GElf_Shdr *code = code_section(b, &entry);
		const char *name;
		uint64_t size;

		if (code == NULL || (entry.st_size == 0 && !labels))
			continue;
		name = binary_string(b, table->header.sh_link, entry.st_name);
		if (name == NULL)
			s->incomplete = true;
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
	return true;
}

static struct binary *
unpack_mini(struct cursor packed)
{
	lzma_stream xz = LZMA_STREAM_INIT;
	lzma_ret state = lzma_stream_decoder(&xz, 2 * MINI_BYTES_MAX, 0);
	uint8_t *bytes = NULL;
	size_t capacity = 0, size = 0;

	xz.next_in = packed.base;
	xz.avail_in = packed.size;
	while (state == LZMA_OK && size < MINI_BYTES_MAX &&
	    ARRAY_RESERVE(bytes, capacity, size + 65536)) {
		xz.next_out = bytes + size;
		xz.avail_out = capacity - size;
		state = lzma_code(&xz, LZMA_FINISH);
		size = xz.total_out;
	}
	lzma_end(&xz);
	if (state == LZMA_STREAM_END)
		return binary_adopt(bytes, size);
	free(bytes);
	return NULL;
}

bool
symtab_is_unstripped(const struct binary *b)
{
	const struct section *table = binary_section(b, ".symtab");

	return table != NULL && has_local_functions(b, table);
}

void
symbols_add_elf(struct symbols *s, const struct binary *b)
{
	const struct section *mini = binary_section(b, ".gnu_debugdata");
	const bool full = add_table(s, b, ".symtab");

	/* A partly stripped symtab may lack what dynsym has. */
	if (!full || !symtab_is_unstripped(b))
		(void)add_table(s, b, ".dynsym");
	/* libelf takes a section table that was cut off for none. */
	if (b->nsections == 0 && b->header.e_shnum != 0)
		s->incomplete = true;
	if (full || mini == NULL || s->mini != NULL)
		return;
	s->mini = unpack_mini(binary_contents(b, mini));
	if (s->mini == NULL || !add_table(s, s->mini, ".symtab"))
		s->incomplete = true;
}
