#include "analysis/probe/program.h"

#include <unistd.h>

#include "analysis/util/failure.h"

int
program_open(struct program *program, const char *name)
{
	const char *problem = NULL;

	if (program_locate(name, program->path) < 0)
		return -1;
	program->binary = binary_open(program->path, &problem);
	if (program->binary != NULL)
		return 0;
	return failure_set(FAILURE_USAGE,
	    "cannot probe %s: %s; name an ELF program or shared library",
	    program->path, problem != NULL ? problem : "it has gone");
}

void
program_close(struct program *program)
{
	binary_close(program->binary);
}

bool
program_offset(
    const struct program *program, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(program->binary->elf, i, &segment) != NULL;
	     i++) {
		if (segment.p_type != PT_LOAD ||
		    address - segment.p_vaddr >= segment.p_filesz)
			continue;
		*offset = address - segment.p_vaddr + segment.p_offset;
		return true;
	}
	return false;
}

bool
program_maps_twice(const struct program *program, uint64_t offset)
{
	const uint64_t page = (uint64_t)getpagesize();
	GElf_Phdr segment;
	int count = 0;

	for (int i = 0; gelf_getphdr(program->binary->elf, i, &segment) != NULL;
	     i++)
		count += segment.p_type == PT_LOAD &&
		    (segment.p_flags & PF_W) != 0 && segment.p_filesz != 0 &&
		    offset / page >= segment.p_offset / page &&
		    offset / page <=
			(segment.p_offset + segment.p_filesz - 1) / page;
	return count > 1;
}

int
probe_points_add(
    struct probe_points *points, struct probe_point point, const char *name)
{
	for (size_t i = 0; i < points->count; i++)
		if (points->items[i].offset == point.offset)
			return 0;
	if (points->count == PROBE_POINTS_MAX)
		return failure_set(FAILURE_USAGE,
		    "%.200s is in more than %d places; give a mangled name, "
		    "or a file offset",
		    name, PROBE_POINTS_MAX);
	points->items[points->count++] = point;
	return 0;
}
