#include "analysis/cfi/validate_sections.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/leb128.h"

enum {
	REGISTER_MAX = 255,
	REMEMBERED_MAX = 256,
	ENTRY_BYTES_MAX = 1 << 20,
	FUNCTION_ALIGNMENT = 16,
	INDEX_ENTRY = 8
};

/* r: a register; n: a number; b: a block; a: an address; else so many bytes. */
static const char *
operands_of(uint8_t code)
{
	static const char *const operands[] = { [DW_CFA_nop] = "",
		[DW_CFA_set_loc] = "a",
		[DW_CFA_advance_loc1] = "1",
		[DW_CFA_advance_loc2] = "2",
		[DW_CFA_advance_loc4] = "4",
		[DW_CFA_offset_extended] = "rn",
		[DW_CFA_restore_extended] = "r",
		[DW_CFA_undefined] = "r",
		[DW_CFA_same_value] = "r",
		[DW_CFA_register] = "rr",
		[DW_CFA_remember_state] = "",
		[DW_CFA_restore_state] = "",
		[DW_CFA_def_cfa] = "rn",
		[DW_CFA_def_cfa_register] = "r",
		[DW_CFA_def_cfa_offset] = "n",
		[DW_CFA_def_cfa_expression] = "b",
		[DW_CFA_expression] = "rb",
		[DW_CFA_offset_extended_sf] = "rn",
		[DW_CFA_def_cfa_sf] = "rn",
		[DW_CFA_def_cfa_offset_sf] = "n",
		[DW_CFA_val_offset] = "rn",
		[DW_CFA_val_offset_sf] = "rn",
		[DW_CFA_val_expression] = "rb",
		[DW_CFA_GNU_window_save] = "",
		[DW_CFA_GNU_args_size] = "n",
		[DW_CFA_GNU_negative_offset_extended] = "rn",
		[DW_CFA_advance_loc - 1] = NULL };

	if (code < DW_CFA_advance_loc)
		return operands[code];
	return (code & 0xc0) == DW_CFA_offset ? "n" : "";
}

static bool
is_within_limits(struct cursor c, size_t address_size)
{
	int remembered = 0;

	while (cursor_left(&c) > 0) {
		const uint8_t code = cursor_u8(&c);
		const char *operand = operands_of(code);

		remembered += (code == DW_CFA_remember_state) -
		    (code == DW_CFA_restore_state);
		/* libdw stops, too, at what it does not know. */
		if (operand == NULL)
			break;
		if (remembered > REMEMBERED_MAX)
			return false;
		for (; *operand != '\0'; operand++) {
			const uint64_t value =
			    *operand > 'a' ? cursor_uleb128(&c) : 0;

			if (*operand == 'r' && value > REGISTER_MAX)
				return false;
			if (*operand == 'b')
				cursor_skip(&c, value);
			else if (*operand <= 'a')
				cursor_skip(&c,
				    *operand == 'a' ? address_size :
						      (size_t)(*operand - '0'));
		}
	}
	return c.size <= ENTRY_BYTES_MAX;
}

/* 0 for an encoding that no toolchain uses here. */
static size_t
encoded_size(const struct cfi_section *f, uint8_t encoding)
{
	static const uint8_t sizes[8] = { [DW_EH_PE_absptr] = 8,
		[DW_EH_PE_udata2] = 2,
		[DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8 };

	if ((encoding & 7) == DW_EH_PE_absptr &&
	    f->ident[EI_CLASS] == ELFCLASS32)
		return 4;
	return (encoding & 0x70) == DW_EH_PE_aligned ? 0 : sizes[encoding & 7];
}

size_t
cfi_address_size(
    const struct cfi_section *f, const Dwarf_CIE *cie, uint8_t *encoding)
{
	struct cursor data =
	    cursor_over(cie->augmentation_data, cie->augmentation_data_size);
	size_t personality;

	*encoding = DW_EH_PE_absptr;
	for (const char *letter = cie->augmentation; *letter != '\0'; letter++)
		if (*letter == 'L') {
			cursor_skip(&data, 1);
		} else if (*letter == 'R') {
			*encoding = cursor_u8(&data);
		} else if (*letter == 'P') {
			if ((personality = encoded_size(f, cursor_u8(&data))) ==
			    0)
				return 0;
			cursor_skip(&data, personality);
		} else if (strchr(letter == cie->augmentation ? "zS" : "SBG",
			       *letter) == NULL) {
			return 0;
		}
	return data.failed ? 0 : encoded_size(f, *encoding);
}

static struct cursor
between(const uint8_t *start, const uint8_t *end)
{
	return cursor_over(start, end > start ? (size_t)(end - start) : 0);
}

static bool
is_valid_fde(struct cfi_section *f, const Dwarf_FDE *fde)
{
	struct cursor c = between(fde->start, fde->end);
	Dwarf_CFI_Entry common;
	Dwarf_Off next;
	uint8_t encoding;
	size_t size;

	/* Without a CIE, libdw runs nothing. */
	if (dwarf_next_cfi(f->ident, &f->data, f->eh, fde->CIE_pointer, &next,
		&common) != 0 ||
	    !dwarf_cfi_cie_p(&common))
		return true;
	if ((size = cfi_address_size(f, &common.cie, &encoding)) == 0)
		return false;
	cursor_skip(&c, 2 * size);
	if (common.cie.augmentation[0] == 'z')
		cursor_skip(&c, cursor_uleb128(&c));
	return !c.failed && is_within_limits(c, size) &&
	    is_within_limits(between(common.cie.initial_instructions,
				 common.cie.initial_instructions_end),
		size);
}

static bool
validate_all(struct cfi_section *f)
{
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next = 0;; at = next) {
		const int rc = dwarf_next_cfi(
		    f->ident, &f->data, f->eh, at, &next, &entry);

		if (rc > 0 || next <= at)
			return true;
		if (rc == 0 && !dwarf_cfi_cie_p(&entry) &&
		    !is_valid_fde(f, &entry.fde))
			return false;
	}
}

/*
 * Empties the entries of discarded code, which libdw would take for the live
 * code that they overlap. gold leaves a discarded section's functions at their
 * offsets, so there each follows the last.
 */
static void
empty_discarded(const struct binary *b, struct cfi_section *f)
{
	const bool gold = binary_section(b, ".note.gnu.gold-version") != NULL;
	const size_t word = encoded_size(f, DW_EH_PE_absptr);
	uint64_t discarded_end = 0;
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next = 0; dwarf_next_cfi(f->ident, &f->data,
					     false, at, &next, &entry) == 0 &&
	     next > at;
	     at = next) {
		struct cursor c;
		uint64_t start, size;

		if (dwarf_cfi_cie_p(&entry))
			continue;
		c = between(entry.fde.start, entry.fde.end);
		start = word == 4 ? cursor_u32(&c) : cursor_u64(&c);
		size = word == 4 ? cursor_u32(&c) : cursor_u64(&c);
		if (c.failed ||
		    (binary_is_code(b, start) &&
			!(gold && start - discarded_end < FUNCTION_ALIGNMENT)))
			continue;
		discarded_end = start + size;
		memset((uint8_t *)entry.fde.start + word, 0, word);
	}
}

bool
cfi_validate_debug_frame(const struct binary *b, const struct section *section)
{
	const Elf_Data *data = elf_getdata(
	    elf_getscn(b->elf, (size_t)(section - b->sections)), NULL);
	struct cfi_section f = { .ident = b->header.e_ident };
	void *copy;

	if (data == NULL || data->d_buf == NULL ||
	    (copy = malloc(data->d_size + 1)) == NULL)
		return false;
	memcpy(copy, data->d_buf, data->d_size);
	if (!binary_replace_contents(b, section, copy, data->d_size))
		return false;
	f.data = *data;
	empty_discarded(b, &f);
	return validate_all(&f);
}

static uint64_t
relative(struct cursor c, size_t offset, uint64_t base)
{
	cursor_skip(&c, offset);
	return base + (uint64_t)(int32_t)cursor_u32(&c);
}

/* Every linker writes .eh_frame_hdr in one way, with its entries or without. */
static bool
read_index(struct cfi_section *f, struct cursor c, uint64_t address)
{
	static const uint8_t usual[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4,
		DW_EH_PE_udata4, DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const uint8_t *encodings, *entries;
	uint64_t size;

	f->base = address;
	f->address = relative(c, sizeof(usual), address + sizeof(usual));
	encodings = cursor_take(&c, sizeof(usual) + 4);
	if (encodings == NULL || memcmp(encodings, usual, 2) != 0)
		return false;
	if (encodings[2] == DW_EH_PE_omit)
		return true;
	size = (uint64_t)cursor_u32(&c) * INDEX_ENTRY;
	if ((entries = cursor_take(&c, size)) == NULL)
		return false;
	f->index = cursor_over(entries, size);
	return memcmp(encodings, usual, sizeof(usual)) == 0;
}

/* With no such section, the frames run from where the index says, to the end.
 */
static bool
find_by_segment(
    const struct binary *b, struct cfi_section *f, struct cursor *frames)
{
	GElf_Phdr p;

	for (int i = 0; gelf_getphdr(b->elf, i, &p) != NULL; i++) {
		struct cursor file = cursor_over(b->bytes, b->size);
		const uint8_t *index;
		uint64_t offset;

		if (p.p_type != PT_GNU_EH_FRAME)
			continue;
		cursor_skip(&file, p.p_offset);
		if ((index = cursor_take(&file, p.p_filesz)) == NULL ||
		    !read_index(f, cursor_over(index, p.p_filesz), p.p_vaddr))
			return false;
		if ((offset = f->address - p.p_vaddr + p.p_offset) >= b->size)
			return false;
		*frames = cursor_over(b->bytes + offset, b->size - offset);
		break;
	}
	return true;
}

/* libdw heeds an index only if that comes first, and agrees on the address. */
static bool
find_frames(
    const struct binary *b, struct cfi_section *f, struct cursor *frames)
{
	const struct section *index = NULL;
	size_t names = 0;

	(void)elf_getshdrstrndx(b->elf, &names);
	for (size_t i = 1; names != 0 && i < b->nsections; i++) {
		const struct section *s = &b->sections[i];
		const char *name = elf_strptr(b->elf, names, s->header.sh_name);

		if (name != NULL && strcmp(name, ".eh_frame_hdr") == 0)
			index = s;
		if (name == NULL || strcmp(name, ".eh_frame") != 0)
			continue;
		*frames = binary_contents(b, s);
		if (index != NULL && frames->size > 0 &&
		    !read_index(
			f, binary_contents(b, index), index->header.sh_addr))
			return false;
		if (f->address != s->header.sh_addr)
			f->index.size = 0;
		f->address = s->header.sh_addr;
		return true;
	}
	return find_by_segment(b, f, frames);
}

bool
cfi_validate_eh_frame(const struct binary *b, struct cfi_section *f)
{
	struct cursor frames = cursor_over(b->bytes, 0);

	*f = (struct cfi_section) { .ident = b->header.e_ident, .eh = true };
	if (!find_frames(b, f, &frames))
		return false;
	f->data =
	    (Elf_Data) { .d_buf = (void *)frames.base, .d_size = frames.size };
	if (f->index.size == 0)
		return validate_all(f);
	f->validated = calloc(f->index.size / INDEX_ENTRY / 8 + 1, 1);
	return f->validated != NULL;
}

static bool
validate_index_entry(struct cfi_section *f, size_t slot, Dwarf_Off at)
{
	const uint8_t bit = (uint8_t)(1u << slot % 8);
	Dwarf_CFI_Entry entry;
	Dwarf_Off next;

	if (!(f->validated[slot / 8] & bit) && at < f->data.d_size &&
	    dwarf_next_cfi(f->ident, &f->data, true, at, &next, &entry) == 0 &&
	    !dwarf_cfi_cie_p(&entry) && is_valid_fde(f, &entry.fde))
		f->validated[slot / 8] |= bit;
	return (f->validated[slot / 8] & bit) != 0;
}

bool
cfi_index_find(
    const struct cfi_section *f, uint64_t address, size_t *found, Dwarf_Off *at)
{
	size_t low = 0, high = f->index.size / INDEX_ENTRY;

	/* As libdw does, it stops at the first slot that fits, sorted or not.
	 */
	while (low < high) {
		const size_t middle = (low + high) / 2,
			     slot = middle * INDEX_ENTRY;

		if (address < relative(f->index, slot, f->base)) {
			high = middle;
			continue;
		}
		low = middle + 1;
		if (slot + INDEX_ENTRY < f->index.size &&
		    address >= relative(f->index, slot + INDEX_ENTRY, f->base))
			continue;
		*found = middle;
		*at = relative(f->index, slot + 4, f->base) - f->address;
		return true;
	}
	return false;
}

bool
cfi_validate_address(struct cfi_section *f, uint64_t address)
{
	Dwarf_Off at;
	size_t slot;

	return !cfi_index_find(f, address, &slot, &at) ||
	    validate_index_entry(f, slot, at);
}
