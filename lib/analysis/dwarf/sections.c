#include "analysis/dwarf/sections.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "base/macros.h"

/* ELFCOMPRESS_ZSTD, which libelf 0.188 does not know. */
enum { COMPRESSED_BY_ZSTD = 2 };

static uint64_t
unpacked_size(const struct binary *b, const struct section *s)
{
	struct cursor c = binary_contents(b, s);

	if (strncmp(s->name, ".zdebug", 7) == 0) {
		cursor_skip(&c, 4);
		c.swap = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
		return cursor_u64(&c);
	}
	if (!(s->header.sh_flags & SHF_COMPRESSED))
		return 0;
	if (b->header.e_ident[EI_CLASS] == ELFCLASS32) {
		cursor_skip(&c, 4);
		return cursor_u32(&c);
	}
	cursor_skip(&c, 8);
	return cursor_u64(&c);
}

static uint64_t
unpacked_max(const struct binary *b)
{
	return max_u64(128 << 20,
	    20 * min_u64(b->size, (uint64_t)b->status.st_blocks * 512));
}

static bool
is_needless(const struct section *s, enum dwarf_use use)
{
	static const char *const for_lines[] = { "info", "abbrev", "str",
		"line", "line_str", "ranges", "rnglists", "addr",
		"str_offsets" };
	const char *const kind = strstr(s->name, "debug_");

	if (kind == NULL)
		return use == DWARF_FOR_LINES_ALONE &&
		    strcmp(s->name, ".gnu_debugaltlink") == 0;
	if (use == DWARF_FOR_FRAMES)
		return strcmp(kind + strlen("debug_"), "frame") != 0;
	for (size_t i = 0; i < nitems(for_lines); i++)
		if (strcmp(kind + strlen("debug_"), for_lines[i]) == 0)
			return false;
	return true;
}

/* libdw unpacks every section that it can see, which is most of its cost. */
static void
hide_needless(const struct binary *b, enum dwarf_use use, bool hide)
{
	for (size_t i = 0; i < b->nsections; i++) {
		Elf_Scn *const section = elf_getscn(b->elf, i);
		GElf_Shdr header;

		if (!is_needless(&b->sections[i], use) ||
		    gelf_getshdr(section, &header) == NULL)
			continue;
		header.sh_type =
		    hide ? SHT_NOBITS : b->sections[i].header.sh_type;
		(void)gelf_update_shdr(section, &header);
	}
}

/* Whether the rest of `c' came to just `size' bytes. */
static bool
decompress(uint32_t type, const struct cursor *c, void *bytes, size_t size)
{
	struct libdeflate_decompressor *inflater;
	bool whole;

	if (type == COMPRESSED_BY_ZSTD)
		return ZSTD_decompress(bytes, size, c->base + c->off,
			   cursor_left(c)) == size;
	/* libelf would use zlib, which takes over twice as long. */
	inflater = libdeflate_alloc_decompressor();
	whole = inflater != NULL &&
	    libdeflate_zlib_decompress(inflater, c->base + c->off,
		cursor_left(c), bytes, size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(inflater);
	return whole;
}

/* Other forms of compression are left to libdw. */
static bool
unpack(const struct binary *b, const struct section *s, size_t size)
{
	struct cursor c = binary_contents(b, s);
	const uint32_t type = cursor_u32(&c);
	void *bytes;

	if (!(s->header.sh_flags & SHF_COMPRESSED) || s->replacement != NULL ||
	    (type != COMPRESSED_BY_ZSTD && type != ELFCOMPRESS_ZLIB))
		return true;
	cursor_skip(&c, gelf_fsize(b->elf, ELF_T_CHDR, 1, EV_CURRENT) - c.off);
	if (c.failed || (bytes = malloc(size)) == NULL)
		return false;
	if (decompress(type, &c, bytes, size))
		return binary_replace_contents(b, s, bytes, size);
	free(bytes);
	return false;
}

Dwarf *
sections_begin_dwarf(const struct binary *b, enum dwarf_use use)
{
	uint64_t allowed = unpacked_max(b);
	Dwarf *dwarf;

	for (size_t i = 0; i < b->nsections; i++) {
		const uint64_t size = is_needless(&b->sections[i], use) ?
		    0 :
		    unpacked_size(b, &b->sections[i]);

		if (size > allowed ||
		    (size > 0 && !unpack(b, &b->sections[i], size)))
			return NULL;
		allowed -= size;
	}
	hide_needless(b, use, true);
	dwarf = dwarf_begin_elf(b->elf, DWARF_C_READ, NULL);
	hide_needless(b, use, false);
	return dwarf;
}

bool
sections_are_within_limit(const struct binary *b)
{
	uint64_t total = 0;

	for (size_t i = 0; i < b->nsections; i++)
		total += min_u64(unpacked_size(b, &b->sections[i]), UINT32_MAX);
	return total <= unpacked_max(b);
}

struct cursor
sections_read(const struct binary *b, const char *name)
{
	const struct section *s = binary_section(b, name);
	struct cursor c = binary_contents(b, NULL);
	const Elf_Data *data;
	char gnu_name[64];
	Elf_Scn *section;

	(void)snprintf(gnu_name, sizeof(gnu_name), ".z%s", name + 1);
	if ((s == NULL && (s = binary_section(b, gnu_name)) == NULL) ||
	    !unpack(b, s, unpacked_size(b, s)))
		return c;
	/* Each fails, and does no harm, if the section is plain already. */
	section = elf_getscn(b->elf, (size_t)(s - b->sections));
	if (s->name[1] == 'z')
		(void)elf_compress_gnu(section, 0, 0);
	else
		(void)elf_compress(section, 0, 0);
	data = elf_getdata(section, NULL);
	if (data != NULL && data->d_buf != NULL) {
		c.base = data->d_buf;
		c.size = data->d_size;
	}
	return c;
}
