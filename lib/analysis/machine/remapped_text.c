#include "analysis/machine/remapped_text.h"

#include <stdio.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/machine/process.h"
#include "analysis/symbols/process_memory.h"

enum { PLACES = 8, PLACE_BYTES = 256 };

enum comparison { UNKNOWN, SAME, DIFFERENT };

/* Compares a few places. Zeros tell nothing: the copy may be yet to be made. */
static enum comparison
compare_code(int32_t pid, const struct binary *b, uint64_t bias, uint64_t start,
    uint64_t end)
{
	static const uint8_t zeros[PLACE_BYTES];
	uint8_t bytes[PLACE_BYTES];
	unsigned same = 0, different = 0;

	start = max_u64(start, b->text_start + bias);
	end = min_u64(end, b->text_end + bias);
	for (uint64_t i = 0; start < end && i < PLACES; i++) {
		const uint64_t at = start + (end - start) / PLACES * i;
		const struct cursor code = binary_code(b, at - bias);
		const size_t size =
		    min_u64(min_u64(code.size, end - at), sizeof(bytes));

		if (process_memory_read(pid, at, bytes, size) != size ||
		    memcmp(bytes, zeros, size) == 0)
			continue;
		if (memcmp(bytes, code.base, size) == 0)
			same++;
		else
			different++;
	}
	/* A breakpoint or a patch may have changed one place. */
	if (same + different == 0)
		return UNKNOWN;
	return same > different ? SAME : DIFFERENT;
}

/* A library can be unloaded, unreported, and its place reused. This cannot. */
static bool
is_program(const struct binary *b, const char *path)
{
	return binary_section(b, ".text") != NULL &&
	    (b->header.e_type == ET_EXEC ||
		(binary_section(b, ".interp") != NULL &&
		    strstr(basename(path), ".so") == NULL));
}

bool
remapped_text_find(const struct machine *m, const struct process *p,
    uint64_t start, uint64_t end, struct mapping *text)
{
	const struct mapping *next = space_next(p->space, start), *old;
	const struct binary *b;
	enum comparison likeness = UNKNOWN;

	while (next != NULL && next->start < end && next->image == NULL)
		next = space_next(p->space, next->end);
	if (next == NULL || next->start >= end ||
	    next->image->kind != IMAGE_FILE ||
	    (old = process_mapping(p, next->start)) == NULL ||
	    (b = image_binary(old->image)) == NULL)
		return false;
	*text = *old;
	text->start = max_u64(start, old->start);
	text->end = min_u64(end, old->end);
	text->offset += text->start - old->start;
	if (m->context.options.live)
		likeness = compare_code(
		    p->task.id, b, text->bias, text->start, text->end);
	return likeness == SAME ||
	    (likeness == UNKNOWN && is_program(b, old->image->path));
}

/* AT_ENTRY, from the auxiliary vector of a 64-bit process; or 0. */
static uint64_t
read_entry(int32_t pid)
{
	char path[PATH_MAX];
	uint64_t pair[2], entry = 0;
	FILE *file;

	(void)path_format(path, "/proc/%d/auxv", pid);
	if ((file = fopen(path, "re")) == NULL)
		return 0;
	while (entry == 0 && fread(pair, sizeof(pair), 1, file) == 1)
		if (pair[0] == AT_ENTRY)
			entry = pair[1];
	(void)fclose(file);
	return entry;
}

static bool
describe_program(const struct binary *b, uint64_t bias, uint64_t start,
    uint64_t end, struct pmc_record_map *map)
{
	const uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);

	for (const GElf_Phdr *p = b->code; p < b->code + b->ncode; p++) {
		const uint64_t base = p->p_vaddr + bias;
		const uint64_t from = max_u64(start, base - base % page);
		const uint64_t to = min_u64(end, base + p->p_filesz);

		if (from >= to)
			continue;
		*map = (struct pmc_record_map) { .start = from,
			.length = to - from,
			.offset = p->p_offset + (from - base),
			.inode = b->status.st_ino,
			.build_id_size = b->build_id.size };
		memcpy(map->build_id, b->build_id.bytes, sizeof(map->build_id));
		return true;
	}
	return false;
}

bool
remapped_text_find_earlier(struct process *p, uint64_t start, uint64_t end,
    struct pmc_record_map *map, char path[PATH_MAX])
{
	const int32_t pid = p->task.id;
	const bool known = p->program_end != 0;
	char link[PATH_MAX];
	const char *problem;
	struct binary *b;
	uint64_t bias;
	ssize_t length;
	bool found;

	if (known && (end <= p->program_start || start >= p->program_end))
		return false;
	p->program_start = p->program_end = 1;
	(void)path_format(link, "/proc/%d/exe", pid);
	if ((length = readlink(link, path, PATH_MAX - 1)) <= 0 ||
	    (b = binary_open(link, &problem)) == NULL)
		return false;
	path[length] = '\0';
	bias = read_entry(pid) - b->header.e_entry;
	p->program_start = b->text_start + bias;
	p->program_end = b->text_end + bias;
	found = describe_program(b, bias, start, end, map) &&
	    compare_code(pid, b, bias, start, end) == SAME;
	map->path = path;
	binary_close(b);
	return found;
}
