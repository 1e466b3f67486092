/* The notes that <sys/sdt.h> leaves in a program. */
#include <stdio.h>
#include <string.h>

#include "analysis/probe/program.h"
#include "analysis/util/failure.h"
#include "base/elf_notes.h"

enum { NT_STAPSDT = 3 };

struct usdt_search {
	struct probe_points *points;
	const struct program *program;
	const char *provider, *name;
	uint64_t base; /* the address of .stapsdt.base, or 0 */
	char known[256];
};

static uint64_t
take_address(struct cursor *c, Elf *elf)
{
	return gelf_getclass(elf) == ELFCLASS64 ? cursor_u64(c) : cursor_u32(c);
}

static void
list_probe(struct usdt_search *search, const char *provider, const char *name)
{
	const size_t used = strlen(search->known);
	char entry[sizeof(search->known)];
	const int length =
	    snprintf(entry, sizeof(entry), " %s:%s", provider, name);

	if ((size_t)length < sizeof(entry) - used &&
	    strstr(search->known, entry) == NULL)
		memcpy(search->known + used, entry, (size_t)length + 1);
}

/*
 * A probe's point is a nop. The note of one in discarded code gives 0, or with
 * gold an offset, which may fall inside any live instruction.
 */
static bool
is_nop(const struct binary *b, uint64_t address)
{
	struct cursor code = binary_code(b, address);

	if (!binary_is_code(b, address))
		return false;
	if (b->header.e_machine == EM_AARCH64)
		return cursor_u32(&code) == 0xd503201f;
	return b->header.e_machine != EM_X86_64 || cursor_u8(&code) == 0x90;
}

static int
visit_note(struct usdt_search *search, struct cursor c)
{
	const struct program *program = search->program;
	const uint64_t address = take_address(&c, program->binary->elf);
	const uint64_t base = take_address(&c, program->binary->elf);
	const uint64_t semaphore = take_address(&c, program->binary->elf);
	const char *provider = cursor_string(&c), *name = cursor_string(&c);
	/* A prelinker moves the program but not its notes. */
	const uint64_t moved = search->base && base ? search->base - base : 0;
	struct probe_point point = { 0 };

	if (c.failed || !is_nop(program->binary, address + moved))
		return 0;
	list_probe(search, provider, name);
	if (strcmp(provider, search->provider) != 0 ||
	    strcmp(name, search->name) != 0 ||
	    !program_offset(program, address + moved, &point.offset))
		return 0;
	if (semaphore != 0 &&
	    !program_offset(program, semaphore + moved, &point.semaphore))
		return failure_set(FAILURE_USAGE,
		    "the semaphore of %.100s:%.100s lies outside the file %s; "
		    "put it in the section .probes",
		    provider, name, program->path);
	return probe_points_add(search->points, point, name);
}

static int
scan_notes(struct usdt_search *search, struct cursor notes)
{
	struct cursor note;

	while (elf_notes_next(&notes, "stapsdt", NT_STAPSDT, &note))
		if (visit_note(search, note) < 0)
			return -1;
	return 0;
}

int
probe_find_usdt(struct probe_points *points, const struct program *program,
    const char *provider, const char *name)
{
	const struct binary *b = program->binary;
	const struct section *base = binary_section(b, ".stapsdt.base");
	struct usdt_search search = { points, program, provider, name,
		base != NULL ? base->header.sh_addr : 0, "" };

	points->count = 0;
	for (size_t i = 0; i < b->nsections; i++)
		if (b->sections[i].header.sh_type == SHT_NOTE &&
		    scan_notes(&search, binary_contents(b, &b->sections[i])) <
			0)
			return -1;
	if (points->count > 0)
		return 0;
	return failure_set(FAILURE_USAGE,
	    "%s has no USDT probe %.100s:%.100s; it has%s", program->path,
	    provider, name,
	    search.known[0] != '\0' ? search.known : " none at all");
}
