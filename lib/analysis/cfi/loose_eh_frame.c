#include "analysis/cfi/loose_eh_frame.h"

#include "analysis/cfi/rows.h"
#include "analysis/elf/in_memory_elf.h"

static struct binary *
wrap(const struct loose_eh_frame *table)
{
	const struct elf_part part = { ".eh_frame",
		cursor_over(table->bytes, table->size), table->address };
	size_t size;
	void *const bytes = elf_write(table->machine, &part, 1, &size);

	return bytes != NULL ? binary_adopt(bytes, size) : NULL;
}

bool
loose_eh_frame_row(
    const struct loose_eh_frame *table, uint64_t address, struct cfi_row *row)
{
	struct binary *const binary = wrap(table);
	const struct cfi_source source = { .binary = binary, .path = "" };
	/* There is no debug file to look for. */
	struct cfi cfi = { .debug_frame_opened = true };
	const struct cfi_row *const found =
	    binary != NULL ? cfi_read_row(&cfi, &source, address, true) : NULL;
	const bool usable =
	    found != NULL && found->kind == ROW_CALL && cfi.noperations == 0;

	if (usable)
		*row = *found;
	cfi_clear(&cfi);
	binary_close(binary);
	return usable;
}
