#include "analysis/symbols/kallsyms.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>

#include "analysis/elf/untrusted_open.h"
#include "base/io.h"
#include "base/procfs.h"

enum { MODULE_NAME_MAX = 64, FUNCTION_BYTES_MAX = 1 << 18 };

bool
kernel_is_core(const char *path)
{
	return strncmp(path, "[kernel", 7) == 0 ||
	    strncmp(basename(path), "vmlinu", 6) == 0;
}

/* "/lib/modules/6.1/dm-mod.ko.xz" and "[dm_mod]" are both dm_mod. */
static void
module_name(const char *path, char name[MODULE_NAME_MAX])
{
	const char *base = basename(path);

	base += base[0] == '[';
	(void)snprintf(name, MODULE_NAME_MAX, "%.*s",
	    (int)min_u64(strcspn(base, ".]"), MODULE_NAME_MAX - 1), base);
	for (char *dash = name; (dash = strchr(dash, '-')) != NULL;)
		*dash = '_';
}

bool
kernel_build_id(const char *path, struct build_id *id)
{
	char name[MODULE_NAME_MAX], file[PATH_MAX] = "/sys/kernel/notes";
	char notes[4096];
	ssize_t size;

	if (!kernel_is_core(path)) {
		module_name(path, name);
		(void)path_format(
		    file, "/sys/module/%s/notes/.note.gnu.build-id", name);
	}
	size = pmci_read_start(file, notes, sizeof(notes));
	return size > 0 &&
	    build_id_from_notes(cursor_over(notes, (size_t)size), id);
}

bool
kernel_has_module(const char *path, uint64_t start)
{
	FILE *modules = fopen("/proc/modules", "re");
	char name[MODULE_NAME_MAX], text[4096];
	struct pmci_modules_line line;
	bool found = false;

	if (modules == NULL)
		return false;
	module_name(path, name);
	/* perf gives the start of .text, which may be a page in. */
	while (!found && fgets(text, sizeof(text), modules) != NULL)
		found = pmci_modules_parse(text, &line) &&
		    strcmp(line.name, name) == 0 &&
		    start - line.address <= 4096;
	(void)fclose(modules);
	return found;
}

struct binary *
kernel_vdso(void)
{
	const Elf64_Ehdr *vdso = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	size_t size;
	void *copy;

	if (vdso == NULL || vdso->e_ident[EI_CLASS] != ELFCLASS64)
		return NULL;
	size = vdso->e_shoff + (size_t)vdso->e_shnum * vdso->e_shentsize;
	copy = malloc(size);
	return copy != NULL ? binary_adopt(memcpy(copy, vdso, size), size) :
			      NULL;
}

/* A data symbol is added with no size, to end the function before it. */
static void
add_line(struct symbols *s, const struct pmci_kallsyms_line *line, uint64_t end)
{
	struct symbol symbol = { line->address, 0, SYMBOL_LABEL, "" };

	if (line->code && strcmp(line->name, "_etext") != 0) {
		symbol.size =
		    (uint32_t)min_u64(end - line->address, FUNCTION_BYTES_MAX);
		symbol.name = pmci_arena_copy(
		    &s->strings, line->name, strlen(line->name));
	}
	/* Of aliases the last is kept, as perf keeps it. */
	if (s->count > 0 && s->items[s->count - 1].start == symbol.start)
		s->count--;
	if (symbol.name != NULL)
		symbols_add(s, symbol);
}

const char *
symbols_add_kallsyms(struct symbols *s, const char *path, uint64_t start,
    uint64_t end, uint64_t anchor)
{
	FILE *file = fopen(path, "re");
	const char *problem = NULL;
	bool anchored = anchor == 0, core = false;
	struct pmci_kallsyms_line line;
	char text[1024];

	if (file == NULL)
		return "/proc/kallsyms cannot be read";
	while (fgets_unlocked(text, sizeof(text), file) != NULL) {
		if (!pmci_kallsyms_parse(text, &line) || line.name[0] == '$')
			continue;
		if (line.code && line.address == 0) {
			problem =
			    "its addresses are hidden; run as root, or lower kernel.kptr_restrict";
			break;
		}
		if (line.address == anchor && !line.in_module)
			anchored |= strcmp(line.name, "_text") == 0 ||
			    strcmp(line.name, "_stext") == 0;
		/* The kernel's own lines are sorted, and slow to produce. */
		if (core && !line.in_module && line.address >= end)
			break;
		if (line.address >= start && line.address < end) {
			core |= !line.in_module;
			s->has_modules |= line.in_module;
			add_line(s, &line, end);
		}
	}
	(void)fclose(file);
	if (problem == NULL && !anchored)
		problem = "it has moved since the recording, as at each boot";
	if (problem != NULL)
		s->count = 0;
	return problem;
}
