#include "analysis/elf/in_memory_elf.h"

#include <elf.h>
#include <stdlib.h>

static Elf64_Ehdr
file_header(uint32_t machine, size_t nsections)
{
	return (Elf64_Ehdr) {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
		    __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ELFDATA2MSB :
							     ELFDATA2LSB,
		    EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = (uint16_t)machine,
		.e_version = EV_CURRENT,
		.e_shoff = sizeof(Elf64_Ehdr),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = (uint16_t)nsections,
		.e_shstrndx = 1
	};
}

/* The headers, the sections' names, and then their contents. */
void *
elf_write(
    uint32_t machine, const struct elf_part *parts, size_t count, size_t *size)
{
	const Elf64_Ehdr header = file_header(machine, count + 2);
	const size_t names_at =
	    sizeof(header) + (count + 2) * sizeof(Elf64_Shdr);
	Elf64_Shdr names = {
		.sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = 1
	};
	size_t contents_at = names_at + 1;
	uint8_t *file;

	*size = 0;
	for (size_t i = 0; i < count; i++) {
		contents_at += strlen(parts[i].name) + 1;
		*size += parts[i].contents.size;
	}
	*size += contents_at;
	if ((file = calloc(1, *size)) == NULL)
		return NULL;
	for (size_t i = 0; i < count; i++) {
		const size_t name_size = strlen(parts[i].name) + 1;
		const Elf64_Shdr section = { .sh_name = (uint32_t)names.sh_size,
			.sh_type = SHT_PROGBITS,
			.sh_flags = parts[i].address != 0 ? SHF_ALLOC : 0,
			.sh_addr = parts[i].address,
			.sh_offset = contents_at,
			.sh_size = parts[i].contents.size };

		memcpy(file + sizeof(header) + (i + 2) * sizeof(section),
		    &section, sizeof(section));
		memcpy(
		    file + names_at + names.sh_size, parts[i].name, name_size);
		if (section.sh_size > 0)
			memcpy(file + contents_at, parts[i].contents.base,
			    section.sh_size);
		names.sh_size += name_size;
		contents_at += section.sh_size;
	}
	memcpy(file, &header, sizeof(header));
	memcpy(file + sizeof(header) + sizeof(names), &names, sizeof(names));
	return file;
}
