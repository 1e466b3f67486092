#include "analysis/cfi/extents.h"

#include <dwarf.h>

#include "base/array.h"
#include "base/macros.h"

enum { EXTENTS_MAX = 1 << 21 };

static uint64_t
read_encoded(struct cursor *c, size_t size, bool is_signed)
{
	if (size == 8)
		return cursor_u64(c);
	c->failed |= size != 4;
	return is_signed ? (uint64_t)(int32_t)cursor_u32(c) : cursor_u32(c);
}

/* False for a CIE, too. *next is the next entry, or not past `at'. */
static bool
read_extent(const struct cfi_section *f, Dwarf_Off at, Dwarf_Off *next,
    struct extent *extent)
{
	Elf_Data data = f->data;
	Dwarf_CFI_Entry entry, common;
	Dwarf_Off unused;
	uint8_t encoding;
	struct cursor c;
	size_t size;

	*next = at;
	if (at >= data.d_size ||
	    dwarf_next_cfi(f->ident, &data, true, at, next, &entry) != 0 ||
	    dwarf_cfi_cie_p(&entry) || entry.fde.end < entry.fde.start ||
	    dwarf_next_cfi(f->ident, &data, true, entry.fde.CIE_pointer,
		&unused, &common) != 0 ||
	    !dwarf_cfi_cie_p(&common))
		return false;
	size = cfi_address_size(f, &common.cie, &encoding);
	c = cursor_over(
	    entry.fde.start, (size_t)(entry.fde.end - entry.fde.start));
	extent->start = read_encoded(&c, size, encoding & DW_EH_PE_signed);
	extent->size = read_encoded(&c, size, false);
	if ((encoding & 0x70) == DW_EH_PE_pcrel)
		extent->start += f->address +
		    (uint64_t)(entry.fde.start - (const uint8_t *)data.d_buf);
	return !c.failed && extent->size > 0 && extent->size <= INT32_MAX;
}

static int
by_start(const void *a, const void *b)
{
	return compare_u64(((const struct extent *)a)->start,
	    ((const struct extent *)b)->start);
}

static void
read_list(const struct cfi_section *f, struct extent_list *list)
{
	struct extent extent;

	list->read = true;
	for (Dwarf_Off at = 0, next; list->count < EXTENTS_MAX; at = next) {
		if (read_extent(f, at, &next, &extent) &&
		    ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
			list->items[list->count++] = extent;
		if (next <= at)
			break;
	}
	if (list->count > 1)
		qsort(list->items, list->count, sizeof(extent), by_start);
}

static int
compare_to_extent(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct extent *extent = item;

	return address < extent->start ?
	    -1 :
	    address - extent->start >= extent->size;
}

bool
extents_find(const struct cfi_section *f, struct extent_list *list,
    uint64_t address, struct extent *extent)
{
	const struct extent *found;
	Dwarf_Off at, next;
	size_t slot;

	if (f->index.size > 0)
		return cfi_index_find(f, address, &slot, &at) &&
		    read_extent(f, at, &next, extent) &&
		    compare_to_extent(&address, extent) == 0;
	if (!list->read)
		read_list(f, list);
	found = list->count == 0 ? NULL :
				   bsearch(&address, list->items, list->count,
				       sizeof(*extent), compare_to_extent);
	if (found != NULL)
		*extent = *found;
	return found != NULL;
}
