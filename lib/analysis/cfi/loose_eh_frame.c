#include "analysis/cfi/loose_eh_frame.h"

#include "analysis/cfi/rows.h"

#define SECTION_NAMES "\0.eh_frame\0.shstrtab"

/* libdw reads CFI only from ELF, so the table is put behind these headers. */
struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[24];
};

static struct binary *
wrap(const struct loose_eh_frame *table)
{
	const struct wrapper w = {
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		    .e_type = ET_DYN,
		    .e_machine = (Elf64_Half)table->machine,
		    .e_version = EV_CURRENT,
		    .e_shoff = offsetof(struct wrapper, sections),
		    .e_ehsize = sizeof(Elf64_Ehdr),
		    .e_shentsize = sizeof(Elf64_Shdr),
		    .e_shnum = 3,
		    .e_shstrndx = 2 },
		.sections[1] = { .sh_name = 1,
		    .sh_type = SHT_PROGBITS,
		    .sh_flags = SHF_ALLOC,
		    .sh_addr = table->address,
		    .sh_offset = sizeof(w),
		    .sh_size = table->size },
		.sections[2] = { .sh_name = sizeof("\0.eh_frame"),
		    .sh_type = SHT_STRTAB,
		    .sh_offset = offsetof(struct wrapper, names),
		    .sh_size = sizeof(SECTION_NAMES) },
		.names = SECTION_NAMES
	};
	uint8_t *const bytes = malloc(sizeof(w) + table->size);

	if (bytes == NULL)
		return NULL;
	memcpy(bytes, &w, sizeof(w));
	memcpy(bytes + sizeof(w), table->bytes, table->size);
	return binary_adopt(bytes, sizeof(w) + table->size);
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
