#include "analysis/machine/memfd.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sysmacros.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/symbols/process_memory.h"

enum { PIECES_MAX = 16, COPY_BYTES_MAX = 256 << 20 };

/* A line of /proc/PID/maps. */
struct maps_line {
	uint64_t start, end, offset, device, inode;
};

static bool
read_piece(FILE *maps, struct maps_line *piece)
{
	char line[PATH_MAX + 128], *at = line;
	unsigned major;

	if (fgets(line, sizeof(line), maps) == NULL)
		return false;
	piece->start = strtoull(at, &at, 16);
	piece->end = strtoull(at + (*at != '\0'), &at, 16);
	at += strnlen(at, strlen(" rwxp "));
	piece->offset = strtoull(at, &at, 16);
	major = (unsigned)strtoul(at, &at, 16);
	piece->device =
	    makedev(major, (unsigned)strtoul(at + (*at != '\0'), &at, 16));
	piece->inode = strtoull(at, &at, 10);
	return true;
}

/* The adjoining mappings of the file at an address. Returns how many. */
static size_t
find_pieces(int32_t pid, uint64_t address, struct maps_line pieces[PIECES_MAX])
{
	char path[PATH_MAX];
	struct maps_line next;
	size_t count = 0;
	bool found = false;
	FILE *maps;

	(void)path_format(path, "/proc/%d/maps", pid);
	if ((maps = fopen(path, "re")) == NULL)
		return 0;
	while (read_piece(maps, &next)) {
		if (count == PIECES_MAX ||
		    (count > 0 &&
			(next.inode != pieces[0].inode ||
			    next.device != pieces[0].device))) {
			if (found)
				break;
			count = 0;
		}
		pieces[count++] = next;
		found |= address >= next.start && address < next.end;
	}
	(void)fclose(maps);
	return found && pieces[0].inode != 0 ? count : 0;
}

static struct binary *
open_by_descriptor(int32_t pid, const struct maps_line *piece)
{
	struct binary *b = NULL;
	const struct dirent *entry;
	char path[PATH_MAX];
	const char *problem;
	struct stat status;
	DIR *directory;

	(void)path_format(path, "/proc/%d/fd", pid);
	if ((directory = opendir(path)) == NULL)
		return NULL;
	while (b == NULL && (entry = readdir(directory)) != NULL)
		if (path_format(path, "/proc/%d/fd/%s", pid, entry->d_name) &&
		    stat(path, &status) == 0 && status.st_ino == piece->inode &&
		    status.st_dev == piece->device)
			b = binary_open(path, &problem);
	(void)closedir(directory);
	return b;
}

/* The section headers are not loaded, so the copy must not claim any. */
static void
drop_section_headers(uint8_t *file)
{
	Elf64_Ehdr wide;
	Elf32_Ehdr narrow;

	memcpy(&wide, file, sizeof(wide));
	memcpy(&narrow, file, sizeof(narrow));
	wide.e_shoff = wide.e_shnum = wide.e_shstrndx = 0;
	narrow.e_shoff = narrow.e_shnum = narrow.e_shstrndx = 0;
	if (file[EI_CLASS] == ELFCLASS32)
		memcpy(file, &narrow, sizeof(narrow));
	else
		memcpy(file, &wide, sizeof(wide));
}

static struct binary *
copy_from_memory(int32_t pid, const struct maps_line *pieces, size_t count)
{
	uint64_t size = 0;
	struct binary *b;
	uint8_t *file;

	for (const struct maps_line *p = pieces; p < pieces + count; p++) {
		if (p->offset > COPY_BYTES_MAX ||
		    p->end - p->start > COPY_BYTES_MAX - p->offset)
			return NULL;
		size = max_u64(size, p->offset + (p->end - p->start));
	}
	if (size < sizeof(Elf64_Ehdr) || (file = calloc(1, size)) == NULL)
		return NULL;
	/* Segments may share a page. The gaps between them cannot be read. */
	for (const struct maps_line *p = pieces; p < pieces + count; p++)
		(void)process_memory_read(
		    pid, p->start, file + p->offset, p->end - p->start);
	drop_section_headers(file);
	if ((b = binary_adopt(file, size)) != NULL)
		b->loaded_at = pieces[0].start;
	return b;
}

/* A quick test, which spares most generated code the search for its file. */
static bool
follows_elf_header(int32_t pid, const struct pmc_record_map *map)
{
	/* lld puts code this much further on in memory than in the file. */
	static const uint64_t displacements[] = { 0, 0x1000, 0x10000 };
	char magic[SELFMAG];

	for (size_t i = 0; i < nitems(displacements); i++)
		if (process_memory_read(pid,
			map->start - map->offset - displacements[i], magic,
			sizeof(magic)) == sizeof(magic) &&
		    memcmp(magic, ELFMAG, SELFMAG) == 0)
			return true;
	return false;
}

struct binary *
memfd_open(int32_t pid, uint64_t address)
{
	struct maps_line pieces[PIECES_MAX];
	const size_t count = find_pieces(pid, address, pieces);
	struct binary *b = count > 0 ? open_by_descriptor(pid, pieces) : NULL;

	return b == NULL && count > 0 ? copy_from_memory(pid, pieces, count) :
					b;
}

bool
memfd_holds_elf(int32_t pid, const struct pmc_record_map *map)
{
	struct binary *b;

	/* .NET maps generated code from this one, thousands of times. */
	if (strstr(map->path, "doublemapper") != NULL ||
	    !follows_elf_header(pid, map) ||
	    (b = memfd_open(pid, map->start)) == NULL)
		return false;
	binary_close(b);
	return true;
}
