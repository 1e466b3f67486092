/*
 * Names for PLT stubs. Linkers order and size them differently, so each stub is
 * decoded to find the GOT slot that it jumps through, and that slot's
 * relocation gives the name.
 */
#include <stdio.h>

#include "analysis/elf/plt.h"
#include "analysis/elf/symtab.h"
#include "base/array.h"
#include "base/macros.h"
#include "base/table.h"

enum { PLT_BYTES_MAX = 4 << 20, RELOCATION_BYTES_MAX = 128 << 20 };

struct stubs {
	struct symbol *items;
	size_t count, capacity;
	struct table by_slot;
};

bool
section_is_plt(const struct section *s)
{
	return (s->header.sh_flags & SHF_EXECINSTR) &&
	    (strncmp(s->name, ".plt", 4) == 0 || strcmp(s->name, ".iplt") == 0);
}

static void
add_stub(struct stubs *stubs, uint64_t start, uint32_t size, uint64_t slot)
{
	if (ARRAY_RESERVE(stubs->items, stubs->capacity, stubs->count + 1) &&
	    table_set(&stubs->by_slot, slot, (uint32_t)stubs->count))
		stubs->items[stubs->count++] =
		    (struct symbol) { start, size, 1, NULL };
}

/* [endbr64] [bnd] jmp *slot(%rip), in 8 bytes or 16. */
static void
find_x86_stubs(struct stubs *stubs, struct cursor code, uint64_t address)
{
	while (cursor_left(&code) >= 8) {
		const size_t start = code.off;
		const uint8_t *at = cursor_take(&code, 8);
		size_t jump = memcmp(at, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
		int32_t distance;

		/* Only the short form has a nop straight after the jump. */
		if (at[7] != 0x90 || jump != 0 || at[6] == 0x68)
			cursor_skip(&code, 8);
		jump += at[jump] == 0xf2;
		if (code.failed || at[jump] != 0xff || at[jump + 1] != 0x25)
			continue;
		memcpy(&distance, at + jump + 2, sizeof(distance));
		add_stub(stubs, address + start, (uint32_t)(code.off - start),
		    address + start + jump + 6 + (uint64_t)distance);
	}
}

/* [bti c]; adrp x16, page; ldr x17, [x16, offset]; add; [autia1716]; br */
static void
find_arm64_stubs(struct stubs *stubs, struct cursor code, uint64_t address)
{
	for (uint32_t before = 0; cursor_left(&code) >= 16;) {
		const uint64_t at = address + code.off;
		const uint32_t adrp = cursor_u32(&code);
		struct cursor rest = code;
		const uint32_t ldr = cursor_u32(&rest);
		const uint32_t landing = before == 0xd503245f ? 4 : 0;
		uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);

		before = adrp;
		if ((adrp & 0x9f00001f) != 0x90000010 ||
		    (ldr & 0xffc003ff) != 0xf9400211)
			continue;
		pages = (pages ^ 0x100000) - 0x100000;
		cursor_skip(&rest, 4);
		add_stub(stubs, at - landing,
		    landing + (cursor_u32(&rest) == 0xd61f0220 ? 16 : 20),
		    (at / 4096 + pages) * 4096 + (ldr >> 10 & 0xfff) * 8);
	}
}

/* The function that a relocation binds: by symbol, or by ifunc resolver. */
static bool
bound_name(const struct symbols *s, const struct binary *b,
    const struct section *relocations, const GElf_Rela *rela, char *name)
{
	const struct section *table =
	    relocations->header.sh_link < b->nsections ?
	    &b->sections[relocations->header.sh_link] :
	    NULL;
	const struct symbol *resolver;
	struct symbol bound = { 0 };
	GElf_Sym entry;

	if (GELF_R_SYM(rela->r_info) == 0) {
		resolver = symbols_find(s, (uint64_t)rela->r_addend);
		if (resolver != NULL &&
		    resolver->start == (uint64_t)rela->r_addend)
			bound = *resolver;
	} else if (table != NULL &&
	    symtab_entry(b, table, GELF_R_SYM(rela->r_info), &entry)) {
		bound.name =
		    binary_string(b, table->header.sh_link, entry.st_name);
	}
	if (bound.name != NULL)
		symbol_copy_name(&bound, name);
	return bound.name != NULL;
}

static void
name_stubs(struct symbols *s, struct stubs *stubs, const struct binary *b,
    const struct section *relocations)
{
	struct cursor c = binary_contents(b, relocations);
	char name[SYMBOL_NAME_MAX + sizeof("@plt")];

	while (cursor_left(&c) >= sizeof(Elf64_Rela) &&
	    s->strings.bytes < 8 * PLT_BYTES_MAX) {
		GElf_Rela rela;
		uint32_t stub;

		rela.r_offset = cursor_u64(&c);
		rela.r_info = cursor_u64(&c);
		rela.r_addend = (int64_t)cursor_u64(&c);
		stub = table_get(&stubs->by_slot, rela.r_offset);
		if (stub == TABLE_NONE ||
		    !bound_name(s, b, relocations, &rela, name))
			continue;
		memcpy(name + strlen(name), "@plt", sizeof("@plt"));
		stubs->items[stub].name =
		    pmci_arena_copy(&s->strings, name, strlen(name));
	}
}

void
symbols_add_plt(struct symbols *s, const struct binary *b)
{
	const struct section *const end = b->sections + b->nsections;
	struct stubs stubs = { 0 };
	uint64_t bytes = 0;

	for (const struct section *plt = b->sections; plt < end; plt++) {
		const struct cursor code = binary_contents(b, plt);

		if (!section_is_plt(plt) ||
		    (bytes += code.size) > PLT_BYTES_MAX)
			continue;
		if (b->header.e_machine == EM_X86_64)
			find_x86_stubs(&stubs, code, plt->header.sh_addr);
		else if (b->header.e_machine == EM_AARCH64)
			find_arm64_stubs(&stubs, code, plt->header.sh_addr);
	}
	for (const struct section *r = b->sections; r < end; r++)
		if (stubs.count > 0 && r->header.sh_type == SHT_RELA &&
		    (bytes += binary_contents(b, r).size) <=
			RELOCATION_BYTES_MAX)
			name_stubs(s, &stubs, b, r);
	for (size_t i = 0; i < stubs.count; i++)
		if (stubs.items[i].name != NULL)
			symbols_add(s, stubs.items[i]);
	symbols_sort(s);
	free(stubs.items);
	table_free(&stubs.by_slot);
}
