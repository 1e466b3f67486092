#include "analysis/elf/symtab.h"

#include <lzma.h>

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

bool
symtab_begin(
    struct symtab_walk *walk, const struct binary *b, const char *section_name)
{
	const struct section *table = binary_section(b, section_name);

	*walk = (struct symtab_walk) { .binary = b, .table = table };
	walk->damaged = table != NULL &&
	    (binary_contents(b, table).size != table->header.sh_size ||
		table->header.sh_size > ENTRIES_MAX * sizeof(Elf64_Sym));
	return table != NULL && !walk->damaged;
}

bool
symtab_next(struct symtab_walk *walk, GElf_Sym *entry)
{
	return symtab_entry(walk->binary, walk->table, ++walk->index, entry);
}

const char *
symtab_name(struct symtab_walk *walk, const GElf_Sym *entry)
{
	const char *name = binary_string(
	    walk->binary, walk->table->header.sh_link, entry->st_name);

	walk->damaged |= name == NULL;
	return name;
}

bool
symtab_is_unstripped(const struct binary *b)
{
	const struct section *table = binary_section(b, ".symtab");
	GElf_Sym entry;

	if (table == NULL)
		return false;
	/* The local symbols are the first to be stripped. */
	for (uint64_t i = 1; i < min_u64(table->header.sh_info, ENTRIES_MAX) &&
	     symtab_entry(b, table, i, &entry);
	     i++)
		if (entry.st_info == GELF_ST_INFO(STB_LOCAL, STT_FUNC))
			return true;
	return false;
}

struct binary *
symtab_open_mini(const struct binary *b)
{
	const struct cursor packed =
	    binary_contents(b, binary_section(b, ".gnu_debugdata"));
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
