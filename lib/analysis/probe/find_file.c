/* From "libc" or "python3" to a file. */
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "analysis/probe/program.h"
#include "analysis/util/failure.h"

#if defined(__aarch64__)
#define MULTIARCH "aarch64-linux-gnu"
#else
#define MULTIARCH "x86_64-linux-gnu"
#endif

static const char library_directories[] =
    "/usr/local/lib:/usr/lib/" MULTIARCH ":/lib/" MULTIARCH
    ":/usr/lib64:/lib64:/usr/lib:/lib";

typedef bool finder(const char *directory, const char *name, char *path);

static bool
find_file(const char *directory, const char *name, char *path)
{
	char joined[PATH_MAX];
	struct stat status;

	return snprintf(joined, PATH_MAX, "%s/%s", directory, name) <
	    PATH_MAX &&
	    stat(joined, &status) == 0 && S_ISREG(status.st_mode) &&
	    realpath(joined, path) != NULL;
}

static bool
is_version_of(const char *file, const char *name)
{
	const size_t length = strlen(name);

	if (strncmp(file, name, length) != 0)
		return false;
	file += length;
	if (strncmp(file, ".so", 3) == 0)
		file += 3;
	else if (strstr(name, ".so") == NULL)
		return false;
	return file[0] == '.' && file[strspn(file, ".0123456789")] == '\0';
}

/* The newest NAME.so.N comes first, as NAME.so may be a linker script. */
static bool
find_library(const char *directory, const char *name, char *path)
{
	struct dirent **entries;
	const int count = scandir(directory, &entries, NULL, versionsort);
	char plain[NAME_MAX + 4];
	bool found = false;

	if (count < 0)
		return false;
	for (int i = count; i-- > 0;) {
		if (!found && is_version_of(entries[i]->d_name, name))
			found = find_file(directory, entries[i]->d_name, path);
		free(entries[i]);
	}
	free((void *)entries);
	(void)snprintf(plain, sizeof(plain), "%s.so", name);
	return found || find_file(directory, plain, path) ||
	    find_file(directory, name, path);
}

static bool
search(const char *list, finder *find, const char *name, char *path)
{
	while (list != NULL && *list != '\0') {
		const size_t length = strcspn(list, ":");
		char directory[PATH_MAX];

		if (length > 0 && length < sizeof(directory)) {
			memcpy(directory, list, length);
			directory[length] = '\0';
			if (find(directory, name, path))
				return true;
		}
		list += length + (list[length] == ':');
	}
	return false;
}

int
program_locate(const char *name, char path[PATH_MAX])
{
	if (strchr(name, '/') != NULL)
		return realpath(name, path) != NULL ?
		    0 :
		    failure_set(FAILURE_USAGE, "cannot probe %s: %s", name,
			strerror(errno));
	if (find_file(".", name, path) ||
	    search(getenv("PATH"), find_file, name, path) ||
	    search(getenv("LD_LIBRARY_PATH"), find_library, name, path) ||
	    search(library_directories, find_library, name, path))
		return 0;
	return failure_set(FAILURE_USAGE,
	    "cannot probe \"%s\": no program or library has that name; "
	    "give its path",
	    name);
}
