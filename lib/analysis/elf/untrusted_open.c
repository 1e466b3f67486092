#include "analysis/elf/untrusted_open.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

bool
path_format(char path[PATH_MAX], const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(path, PATH_MAX, format, args);
	va_end(args);
	if (length >= 0 && length < PATH_MAX)
		return true;
	path[0] = '\0';
	return false;
}

/* The kernel's files pass for regular, yet reading some blocks or consumes. */
static bool
is_stored(int fd, struct stat *status)
{
	struct statfs system;

	return fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
	    (fstatfs(fd, &system) != 0 ||
		(system.f_type != PROC_SUPER_MAGIC &&
		    system.f_type != SYSFS_MAGIC &&
		    system.f_type != DEBUGFS_MAGIC &&
		    system.f_type != TRACEFS_MAGIC));
}

int
regular_open(const char *path, int flags, struct stat *status)
{
	const int reading = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	const int handle = open(path, O_PATH | O_CLOEXEC | flags);
	char again[32];
	int fd = -1, error = ENODEV;

	if (handle < 0)
		return -1;
	if (is_stored(handle, status)) {
		/* Through the handle, the file cannot be swapped meanwhile. */
		(void)snprintf(
		    again, sizeof(again), "/proc/self/fd/%d", handle);
		fd = open(again, reading);
		if (fd < 0 && errno == ENOENT)
			fd = open(path, reading | flags);
		error = errno;
	}
	(void)close(handle);
	errno = error;
	return fd;
}
