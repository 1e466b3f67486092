#include "analysis/dwarf/package.h"

#include <dwarf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/dwarf/sections.h"
#include "analysis/elf/in_memory_elf.h"
#include "base/array.h"
#include "base/macros.h"

enum { COLUMNS_MAX = 16, UNIT_STRING_BYTES_MAX = 256 << 20 };

enum part { INFO, ABBREV, STRING_OFFSETS, RANGE_LISTS, STRINGS, PARTS };

/* With the number by which the index knows each, DW_SECT_*. */
static const struct {
	const char *name;
	uint32_t column;
} part_kinds[PARTS] = { [INFO] = { ".debug_info.dwo", 1 },
	[ABBREV] = { ".debug_abbrev.dwo", 3 },
	[STRING_OFFSETS] = { ".debug_str_offsets.dwo", 6 },
	[RANGE_LISTS] = { ".debug_rnglists.dwo", 8 },
	[STRINGS] = { ".debug_str.dwo", 0 } };

/* What a split unit takes from its skeleton. */
struct skeleton {
	uint64_t id, base_address, addresses_at, ranges_at;
	Dwarf_Half version;
	uint8_t address_size;
};

static uint32_t
u32_at(struct cursor c, uint64_t index)
{
	cursor_skip(&c, 4 * index);
	return cursor_u32(&c);
}

/* The index begins with a hash table of ids. Rows count from 1; 0 is none. */
static uint32_t
find_row(struct cursor table, uint32_t slots, uint64_t id)
{
	const uint64_t mask = slots - 1, stride = (id >> 32 & mask) | 1;

	for (uint64_t n = 0, slot = id & mask; n < slots;
	     n++, slot = (slot + stride) & mask) {
		const uint32_t row = u32_at(table, UINT64_C(2) * slots + slot);
		struct cursor c = table;

		cursor_skip(&c, 8 * slot);
		if (row == 0 || cursor_u64(&c) == id)
			return row;
	}
	return 0;
}

/* Narrows each part to the unit's contribution. */
static bool
apply_index(struct cursor c, uint64_t id, struct elf_part parts[PARTS])
{
	uint64_t columns, units, row;
	uint32_t slots;
	bool found[PARTS] = { [STRINGS] = true };

	cursor_skip(&c, 4);
	columns = cursor_u32(&c);
	units = cursor_u32(&c);
	slots = cursor_u32(&c);
	row = find_row(c, slots, id);
	cursor_skip(&c, UINT64_C(12) * slots);
	if (row == 0 || row > units || columns > COLUMNS_MAX ||
	    cursor_left(&c) < 4 * columns * (1 + 2 * units))
		return false;
	/* A row of the columns' kinds, the units' offsets, and their sizes. */
	for (uint64_t i = 0; i < columns; i++) {
		const uint32_t offset = u32_at(c, row * columns + i);
		const uint32_t size = u32_at(c, (units + row) * columns + i);

		for (size_t p = 0; p < STRINGS; p++) {
			struct cursor *const part = &parts[p].contents;

			if (part_kinds[p].column != u32_at(c, i) ||
			    (uint64_t)offset + size > part->size)
				continue;
			*part = cursor_over(part->base + offset, size);
			found[p] = true;
		}
	}
	for (size_t p = 0; p < PARTS; p++)
		if (!found[p])
			parts[p].contents.size = 0;
	return true;
}

/* Copies of a unit's own strings, as the package's are those of all units. */
struct unit_strings {
	uint8_t *offsets, *text;
	size_t capacity;
};

static bool
keep_own_strings(
    struct elf_part parts[PARTS], size_t header, struct unit_strings *own)
{
	struct cursor c = parts[STRING_OFFSETS].contents;
	size_t size = 0;

	if (c.size < header || (own->offsets = malloc(c.size + 1)) == NULL)
		return false;
	cursor_copy(&c, own->offsets, header);
	while (cursor_left(&c) >= 4) {
		struct cursor all = parts[STRINGS].contents;
		const uint32_t at = (uint32_t)size;
		const char *text;

		memcpy(own->offsets + c.off, &at, sizeof(at));
		cursor_skip(&all, cursor_u32(&c));
		text = cursor_string(&all);
		size += strlen(text) + 1;
		if (size > UNIT_STRING_BYTES_MAX ||
		    !ARRAY_RESERVE(own->text, own->capacity, size))
			return false;
		memcpy(own->text + at, text, size - at);
	}
	parts[STRING_OFFSETS].contents = cursor_over(own->offsets, c.off);
	parts[STRINGS].contents = cursor_over(own->text, size);
	return true;
}

/* Returns a descriptor of the unit's .dwo file, or -1. */
static int
write_split_unit(const struct binary *package, const struct skeleton *skeleton)
{
	const struct cursor index = sections_read(package, ".debug_cu_index");
	struct unit_strings own = { 0 };
	struct elf_part parts[PARTS];
	void *file = NULL;
	size_t size = 0;
	int fd = -1;

	for (size_t p = 0; p < PARTS; p++)
		parts[p] = (struct elf_part) { part_kinds[p].name,
			sections_read(package, part_kinds[p].name), 0 };
	if (index.size == 0 ||
	    (apply_index(index, skeleton->id, parts) &&
		keep_own_strings(parts, skeleton->version >= 5 ? 8 : 0, &own)))
		file = elf_write(EM_NONE, parts, PARTS, &size);
	if (file != NULL && (fd = memfd_create("dwo", MFD_CLOEXEC)) >= 0 &&
	    write(fd, file, size) != (ssize_t)size) {
		(void)close(fd);
		fd = -1;
	}
	free(file);
	free(own.offsets);
	free(own.text);
	return fd;
}

/* Has libelf give a section of the program as that of the skeleton's file. */
static bool
share_section(const struct binary *file, size_t index, struct cursor contents)
{
	Elf_Data *const data = elf_getdata(elf_getscn(file->elf, index), NULL);

	if (data != NULL) {
		data->d_buf = (void *)contents.base;
		data->d_size = contents.size;
	}
	return data != NULL;
}

/* One unit in GNU's form for DWARF 4, which libdw pairs with either version. */
static struct binary *
write_skeleton(const struct skeleton *s, const struct binary *program, int fd)
{
#define ULEB128_2(number) ((number) % 128 | 128), ((number) >> 7)
	static const uint8_t abbrev[] = { 1, DW_TAG_compile_unit,
		DW_CHILDREN_no, ULEB128_2(DW_AT_GNU_dwo_id), DW_FORM_data8,
		ULEB128_2(DW_AT_GNU_addr_base), DW_FORM_sec_offset,
		ULEB128_2(DW_AT_GNU_ranges_base), DW_FORM_sec_offset,
		ULEB128_2(DW_AT_GNU_dwo_name), DW_FORM_string, DW_AT_low_pc,
		DW_FORM_addr, 0, 0, 0 };
	struct __attribute__((packed)) {
		uint32_t length;
		uint16_t version;
		uint32_t abbrev_at;
		uint8_t address_size, abbrev_code;
		uint64_t id;
		uint32_t addresses_at, ranges_at;
		char name[sizeof("/proc/self/fd") + 12];
		uint64_t base_address; /* little-endian, so of either size */
	} unit = { sizeof(unit) - sizeof(unit.length), 4, 0, s->address_size, 1,
		s->id, (uint32_t)s->addresses_at, (uint32_t)s->ranges_at, "",
		s->base_address };
	const struct cursor one_byte = cursor_over("", 1);
	const struct elf_part parts[] = { { ".debug_addr", one_byte, 0 },
		{ ".debug_ranges", one_byte, 0 },
		{ ".debug_abbrev", cursor_over(abbrev, sizeof(abbrev)), 0 },
		{ ".debug_info", cursor_over(&unit, sizeof(unit)), 0 } };
	struct binary *file;
	size_t size;
	void *bytes;

	/* Slashes fill the name to its fixed size. */
	(void)snprintf(unit.name, sizeof(unit.name), "/proc/self/fd%12d", fd);
	for (char *space; (space = strchr(unit.name, ' ')) != NULL;)
		*space = '/';
	bytes = elf_write(EM_NONE, parts, nitems(parts), &size);
	file = bytes != NULL ? binary_adopt(bytes, size) : NULL;
	if (file != NULL &&
	    share_section(file, 2, sections_read(program, parts[0].name)) &&
	    share_section(file, 3, sections_read(program, parts[1].name)))
		return file;
	binary_close(file);
	return NULL;
}

static uint64_t
offset_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute value;
	Dwarf_Word offset;

	return dwarf_formudata(dwarf_attr(die, name, &value), &offset) == 0 ?
	    offset :
	    0;
}

static bool
read_skeleton(Dwarf_Die *die, struct skeleton *s)
{
	uint8_t offset_size;

	*s = (struct skeleton) { .ranges_at =
				     offset_of(die, DW_AT_GNU_ranges_base) };
	if (dwarf_cu_info(die->cu, &s->version, NULL, NULL, NULL, &s->id,
		&s->address_size, &offset_size) != 0)
		return false;
	s->addresses_at = offset_of(
	    die, s->version >= 5 ? DW_AT_addr_base : DW_AT_GNU_addr_base);
	(void)dwarf_lowpc(die, &s->base_address);
	return offset_size == 4;
}

bool
package_open_unit(const struct binary *package, const struct binary *program,
    Dwarf_Die *die, struct package_unit *unit, Dwarf_Die *split)
{
	struct skeleton skeleton;
	Dwarf_Die root;
	Dwarf_CU *cu;
	bool found;
	int fd;

	if (__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ ||
	    package->header.e_ident[EI_DATA] != ELFDATA2LSB ||
	    !read_skeleton(die, &skeleton) ||
	    (fd = write_split_unit(package, &skeleton)) < 0)
		return false;
	unit->skeleton_file = write_skeleton(&skeleton, program, fd);
	if (unit->skeleton_file != NULL)
		unit->skeleton = dwarf_begin_elf(
		    unit->skeleton_file->elf, DWARF_C_READ, NULL);
	/* Asked for the split unit, libdw maps the file and closes it. */
	found = unit->skeleton != NULL &&
	    dwarf_get_units(
		unit->skeleton, NULL, &cu, NULL, NULL, &root, split) == 0 &&
	    split->cu != NULL;
	(void)close(fd);
	return found;
}

void
package_close_unit(struct package_unit *unit)
{
	(void)dwarf_end(unit->skeleton);
	binary_close(unit->skeleton_file);
	*unit = (struct package_unit) { 0 };
}
