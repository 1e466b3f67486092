/*
 * Files that describe the PMUs are read from the machine's tree. The program
 * does not know, and so takes the paths that it takes on hardware.
 */
#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "interpose.h"
#include "model.h"

static const char *
redirect(const char *path, char moved[PATH_MAX])
{
	static const char *const patterns[] = {
		"/sys/bus/event_source/devices*", "/sys/devices/cpu*",
		"/sys/devices/system/cpu/cpu*/regs/*",
		"/sys/devices/system/cpu/smt/active",
		"/proc/sys/kernel/nmi_watchdog"
	};

	if (strncmp(path, "/sys/", 5) != 0 &&
	    strncmp(path, "/proc/sys/", 10) != 0)
		return path;
	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (fnmatch(patterns[i], path, 0) == 0) {
			(void)snprintf(
			    moved, PATH_MAX, "%s%s", settings()->root, path);
			return moved;
		}
	return path;
}

#define MOVED(path) redirect(path, (char[PATH_MAX]) { 0 })

static mode_t
mode_among(int flags, va_list list)
{
	return (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE ?
	    va_arg(list, mode_t) :
	    0;
}

EXPORT int
openat(int dir, const char *path, int flags, ...)
{
	va_list list;
	mode_t mode;

	va_start(list, flags);
	mode = mode_among(flags, list);
	va_end(list);
	return NEXT(openat)(dir, MOVED(path), flags, mode);
}
ALSO_64(openat);

EXPORT int
open(const char *path, int flags, ...)
{
	va_list list;
	mode_t mode;

	va_start(list, flags);
	mode = mode_among(flags, list);
	va_end(list);
	return NEXT(open)(MOVED(path), flags, mode);
}
ALSO_64(open);

EXPORT FILE *
fopen(const char *path, const char *mode)
{
	return NEXT(fopen)(MOVED(path), mode);
}
ALSO_64(fopen);

EXPORT DIR *
opendir(const char *path)
{
	return NEXT(opendir)(MOVED(path));
}

EXPORT int
scandirat(int dir, const char *path, struct dirent ***names,
    int (*filter)(const struct dirent *),
    int (*compare)(const struct dirent **, const struct dirent **))
{
	return NEXT(scandirat)(dir, MOVED(path), names, filter, compare);
}
ALSO_64(scandirat);

EXPORT int
access(const char *path, int mode)
{
	return NEXT(access)(MOVED(path), mode);
}
