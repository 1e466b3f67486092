#include "analysis/probe/program.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/failure.h"

static int
unusable(struct program *program, const char *why)
{
	program_close(program);
	return fail(EX_USAGE, "cannot probe %s: %s", program->path, why);
}

int
program_open(struct program *program, const char *name)
{
	struct stat status;
	GElf_Ehdr header;

	program->fd = -1;
	program->elf = NULL;
	if (program_locate(name, program->path) < 0)
		return -1;
	/* Opening a pipe would block, and opening a device acts on it. */
	if (stat(program->path, &status) == 0 && !S_ISREG(status.st_mode))
		return unusable(program, "it is not a regular file");
	program->fd = open(program->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (program->fd < 0)
		return unusable(program, strerror(errno));
	(void)elf_version(EV_CURRENT);
	program->elf = elf_begin(program->fd, ELF_C_READ, NULL);
	if (gelf_getehdr(program->elf, &header) == NULL ||
	    (header.e_type != ET_EXEC && header.e_type != ET_DYN))
		return unusable(program,
		    "it is not an ELF program or shared library; "
		    "for a script, name its interpreter");
	return 0;
}

void
program_close(struct program *program)
{
	(void)elf_end(program->elf);
	if (program->fd >= 0)
		(void)close(program->fd);
}

bool
program_offset(
    const struct program *program, uint64_t address, uint64_t *offset)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(program->elf, i, &segment) != NULL; i++) {
		if (segment.p_type != PT_LOAD ||
		    address - segment.p_vaddr >= segment.p_filesz)
			continue;
		*offset = address - segment.p_vaddr + segment.p_offset;
		return true;
	}
	return false;
}

int
sites_add(struct sites *sites, struct site site, const char *name)
{
	for (size_t i = 0; i < sites->count; i++)
		if (sites->items[i].offset == site.offset)
			return 0;
	if (sites->count == SITES_MAX)
		return fail(EX_USAGE,
		    "%.200s is in more than %d places; give a mangled name, "
		    "or a file offset",
		    name, SITES_MAX);
	sites->items[sites->count++] = site;
	return 0;
}
