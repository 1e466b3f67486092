#include "analysis/elf/debug_package.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/elf/binary.h"

#define DPKG_LISTS "/var/lib/dpkg/info/*.list"

static bool
has_build_id(const char *path, const char *wanted)
{
	const char *problem;
	struct binary *b = binary_open(path, &problem);
	char hex[BUILD_ID_HEX_SIZE] = "";

	if (b != NULL)
		build_id_to_hex(&b->build_id, hex);
	binary_close(b);
	return hex[0] != '\0' && strcmp(hex, wanted) == 0;
}

/* With a merged /usr, dpkg still lists /bin and /lib. */
static const char *
without_usr(const char *path)
{
	return strncmp(path, "/usr/", 5) == 0 ? path + 4 : path;
}

static bool
lists_path(const char *list, const char *path)
{
	FILE *file = fopen(list, "re");
	char *line = NULL;
	size_t capacity = 0;
	bool found = false;

	if (file == NULL)
		return false;
	while (!found && getline(&line, &capacity, file) > 0) {
		line[strcspn(line, "\n")] = '\0';
		found = strcmp(without_usr(line), without_usr(path)) == 0;
	}
	free(line);
	(void)fclose(file);
	return found;
}

/* The list is NAME.list or NAME:ARCHITECTURE.list. */
static void
name_debug_package(const char *list, char package[DEBUG_PACKAGE_MAX])
{
	const char *name = basename(list);
	size_t length = strcspn(name, ":");
	const char *suffix = "-dbgsym";

	if (name[length] == '\0')
		length -= strlen(".list");
	/* These keep the older kind, which needs no archive of its own. */
	if (fnmatch("?(lib)python3.+([0-9])[-:.]*", name, FNM_EXTMATCH) == 0) {
		name = strstr(name, "python");
		length = strlen("python3.");
		length += strspn(name + length, "0123456789");
		suffix = "-dbg";
	} else if (strncmp(name, "libc6:", 6) == 0) {
		suffix = "-dbg";
	}
	(void)snprintf(
	    package, DEBUG_PACKAGE_MAX, "%.*s%s", (int)length, name, suffix);
}

bool
debug_package_find(
    const char *path, const char *build_id, char package[DEBUG_PACKAGE_MAX])
{
	bool found = false;
	glob_t lists;

	/* No package installs elsewhere, and reading the lists takes a while.
	 */
	if (fnmatch("/@(usr|bin|sbin|lib*|opt)/*", path, FNM_EXTMATCH) != 0 ||
	    !has_build_id(path, build_id) ||
	    glob(DPKG_LISTS, GLOB_NOSORT, NULL, &lists) != 0)
		return false;
	for (size_t i = 0; !found && i < lists.gl_pathc; i++)
		if ((found = lists_path(lists.gl_pathv[i], path)))
			name_debug_package(lists.gl_pathv[i], package);
	globfree(&lists);
	return found;
}
