#include "pmc/kernel/maps.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "base/macros.h"
#include "base/procfs.h"
#include "pmc/kernel/build_id.h"

/* Where the kernel is, for all that a user can tell who may not see more. */
#define UPPER_HALF (UINT64_C(1) << 63)

enum { LINE_BYTES = PATH_MAX + 256, NAME_BYTES = 64 };

/* Reads a number, and steps over the character that ends it. */
static uint64_t
take_number(char **at, int base)
{
	const uint64_t number = strtoull(*at, at, base);

	*at += **at != '\0';
	return number;
}

/* A path that is too long for the buffer is passed over. */
static bool
next_line(FILE *file, char line[LINE_BYTES])
{
	bool whole = true;

	while (fgets(line, LINE_BYTES, file) != NULL) {
		char *const end = strchr(line, '\n');

		if (end != NULL && whole) {
			*end = '\0';
			return true;
		}
		whole = end != NULL;
	}
	return false;
}

/* procfs writes a newline as \012, and escapes nothing else. */
static void
restore_newlines(char *path)
{
	while ((path = strstr(path, "\\012")) != NULL) {
		*path++ = '\n';
		memmove(path, path + 3, strlen(path + 3) + 1);
	}
}

/* False unless the line is of that kind of memory. */
static bool
parse_map(char *at, bool executable, struct pmc_record_map *map)
{
	unsigned major_number;

	*map = (struct pmc_record_map) { .start = take_number(&at, 16) };
	map->length = take_number(&at, 16) - map->start;
	if (strnlen(at, sizeof("r-xp")) < sizeof("r-xp") ||
	    (at[2] == 'x') != executable)
		return false;
	at += sizeof("r-xp");
	map->offset = take_number(&at, 16);
	major_number = (unsigned)take_number(&at, 16);
	map->device = makedev(major_number, (unsigned)take_number(&at, 16));
	map->inode = take_number(&at, 10);
	at += strspn(at, " ");
	restore_newlines(at);
	map->path =
	    *at == '\0' || strncmp(at, "[anon:", 6) == 0 ? "//anon" : at;
	return true;
}

static int
each_map(pid_t pid, pid_t tid, bool executable, pmci_map_fn *each, void *arg)
{
	char line[LINE_BYTES], path[LINE_BYTES + 32];
	struct pmc_record_map map;
	FILE *file;
	int rc = 0;

	/* A thread may be gone by now, and a leader may have no maps. */
	for (pid_t task = pid, found = 0; found == 0; task = tid) {
		(void)snprintf(
		    path, sizeof(path), "/proc/%d/task/%d/maps", pid, task);
		if ((file = fopen(path, "re")) == NULL)
			break;
		found = task == tid;
		while (rc == 0 && next_line(file, line)) {
			found = 1;
			if (!parse_map(line, executable, &map))
				continue;
			(void)snprintf(path, sizeof(path), "/proc/%d/root%s",
			    task, map.path);
			if (executable && map.inode != 0)
				pmci_build_id_of_file(path, &map);
			rc = each(arg, &map);
		}
		(void)fclose(file);
	}
	return rc;
}

int
pmci_maps_of_task(pid_t pid, pid_t tid, pmci_map_fn *each, void *arg)
{
	return each_map(pid, tid, true, each, arg);
}

int
pmci_data_maps_of_task(pid_t pid, pid_t tid, pmci_map_fn *each, void *arg)
{
	return each_map(pid, tid, false, each, arg);
}

/* The size of the kernel's text, or 0. Only root may see it here. */
static uint64_t
text_size(char line[LINE_BYTES])
{
	FILE *const file = fopen("/proc/iomem", "re");
	uint64_t size = 0;

	if (file == NULL)
		return 0;
	while (next_line(file, line)) {
		char *at = line;
		const uint64_t first = take_number(&at, 16);
		const uint64_t last = take_number(&at, 16);

		if (strcmp(at, ": Kernel code") == 0) {
			size = last > first ? last - first + 1 : 0;
			break;
		}
	}
	(void)fclose(file);
	return size;
}

/* The start is among the first symbols. Reading on to the end takes 50 ms. */
static void
find_text(struct pmc_record_map *map, char line[LINE_BYTES])
{
	FILE *file;

	map->length = text_size(line);
	if ((file = fopen("/proc/kallsyms", "re")) == NULL)
		return;
	while ((map->start == 0 || map->length == 0) && next_line(file, line)) {
		struct pmci_kallsyms_line symbol;

		if (!pmci_kallsyms_parse(line, &symbol))
			continue;
		if (map->start == 0 &&
		    (strcmp(symbol.name, "_text") == 0 ||
			strcmp(symbol.name, "_stext") == 0) &&
		    (map->start = symbol.address) == 0)
			break;
		if (map->start != 0 && strcmp(symbol.name, "_etext") == 0)
			map->length = symbol.address - map->start;
	}
	(void)fclose(file);
}

static int
each_module(char line[LINE_BYTES], pmci_map_fn *each, void *arg)
{
	FILE *const file = fopen("/proc/modules", "re");
	int rc = 0;

	if (file == NULL)
		return 0;
	while (rc == 0 && next_line(file, line)) {
		char name[NAME_BYTES + 3], notes[NAME_BYTES + 64];
		struct pmc_record_map map = { .path = name };
		struct pmci_modules_line module;

		if (!pmci_modules_parse(line, &module) || module.address == 0)
			continue;
		map.start = module.address;
		map.length = module.size;
		(void)snprintf(
		    name, sizeof(name), "[%.*s]", NAME_BYTES, module.name);
		(void)snprintf(notes, sizeof(notes),
		    "/sys/module/%.*s/notes/.note.gnu.build-id", NAME_BYTES,
		    module.name);
		pmci_build_id_of_notes(notes, &map);
		rc = each(arg, &map);
	}
	(void)fclose(file);
	return rc;
}

int
pmci_maps_of_kernel(pmci_map_fn *each, void *arg)
{
	struct pmc_record_map map = { .path = "[kernel.kallsyms]" };
	char line[LINE_BYTES];

	find_text(&map, line);
	map.offset = map.start;
	if (map.start == 0 || map.length == 0) {
		map.start = max_u64(map.start, UPPER_HALF);
		map.length = UINT64_MAX - map.start;
	}
	pmci_build_id_of_notes("/sys/kernel/notes", &map);
	return each(arg, &map) < 0 ? -1 : each_module(line, each, arg);
}
