#include "pmc/kernel/build_id.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/elf_notes.h"
#include "base/macros.h"

/* Linkers put the program headers and the notes first. */
enum { HEAD_BYTES = 4096 };

static size_t
read_head(const char *path, uint8_t head[HEAD_BYTES])
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	ssize_t got;

	if (fd < 0)
		return 0;
	got = TEMP_FAILURE_RETRY(read(fd, head, HEAD_BYTES));
	(void)close(fd);
	return got > 0 ? (size_t)got : 0;
}

void
pmci_build_id_of_notes(const char *path, struct pmc_record_map *map)
{
	uint8_t head[HEAD_BYTES];

	map->build_id_size = elf_notes_build_id(
	    cursor_over(head, read_head(path, head)), map->build_id);
}

static Elf64_Phdr
take_segment(struct cursor *c, bool wide)
{
	Elf64_Phdr segment;
	Elf32_Phdr narrow;

	if (wide) {
		cursor_copy(c, &segment, sizeof(segment));
		return segment;
	}
	cursor_copy(c, &narrow, sizeof(narrow));
	return (Elf64_Phdr) { .p_type = narrow.p_type,
		.p_offset = narrow.p_offset,
		.p_filesz = narrow.p_filesz };
}

void
pmci_build_id_of_file(const char *path, struct pmc_record_map *map)
{
	uint8_t head[HEAD_BYTES];
	struct stat status;
	struct cursor c;
	Elf64_Ehdr wide;
	Elf32_Ehdr narrow;
	bool is_wide;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) ||
	    status.st_ino != map->inode)
		return;
	c = cursor_over(head, read_head(path, head));
	if (c.size < sizeof(wide) || memcmp(head, ELFMAG, SELFMAG) != 0)
		return;
	memcpy(&wide, head, sizeof(wide));
	memcpy(&narrow, head, sizeof(narrow));
	is_wide = head[EI_CLASS] == ELFCLASS64;
	cursor_skip(&c, is_wide ? wide.e_phoff : narrow.e_phoff);
	for (unsigned n = is_wide ? wide.e_phnum : narrow.e_phnum;
	     n > 0 && !c.failed && map->build_id_size == 0; n--) {
		const Elf64_Phdr segment = take_segment(&c, is_wide);

		if (segment.p_type == PT_NOTE && segment.p_offset < c.size)
			map->build_id_size = elf_notes_build_id(
			    cursor_over(head + segment.p_offset,
				min_u64(segment.p_filesz,
				    c.size - segment.p_offset)),
			    map->build_id);
	}
}
