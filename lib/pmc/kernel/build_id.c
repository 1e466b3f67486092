#include "pmc/kernel/build_id.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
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

static void
search_notes(struct cursor notes, struct pmc_record_map *map)
{
	while (cursor_left(&notes) > 0) {
		const uint64_t name_size = cursor_u32(&notes);
		const uint64_t size = cursor_u32(&notes);
		const uint32_t type = cursor_u32(&notes);
		const uint8_t *const name =
		    cursor_take(&notes, (name_size + 3) / 4 * 4);
		const uint8_t *const id =
		    cursor_take(&notes, (size + 3) / 4 * 4);

		if (name != NULL && id != NULL && type == NT_GNU_BUILD_ID &&
		    name_size == sizeof("GNU") &&
		    memcmp(name, "GNU", sizeof("GNU")) == 0 &&
		    size <= PMC_BUILD_ID_MAX) {
			memcpy(map->build_id, id, size);
			map->build_id_size = (uint32_t)size;
			return;
		}
	}
}

void
pmci_build_id_of_notes(const char *path, struct pmc_record_map *map)
{
	uint8_t head[HEAD_BYTES];

	search_notes(cursor_over(head, read_head(path, head)), map);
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
			search_notes(cursor_over(head + segment.p_offset,
					 min_u64(segment.p_filesz,
					     c.size - segment.p_offset)),
			    map);
	}
}
