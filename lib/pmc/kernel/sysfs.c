#include "pmc/kernel/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmc/kernel/shortage.h"

static const char *
root(void)
{
	const char *path = secure_getenv("LIBPMC_SYSROOT");

	return path != NULL ? path : "";
}

bool
pmci_sysfs_is_foreign(void)
{
	return root()[0] != '\0';
}

/* A path that is too long becomes "", which does not exist. */
static void PRINTF_LIKE(2, 0)
    make_path(char path[PATH_MAX], const char *format, va_list args)
{
	const int used = snprintf(path, PATH_MAX, "%s", root());

	if (used >= PATH_MAX ||
	    vsnprintf(path + used, (size_t)(PATH_MAX - used), format, args) >=
		PATH_MAX - used)
		path[0] = '\0';
}

#define MAKE_PATH(path, format)                \
	do {                                   \
		va_list args;                  \
		va_start(args, format);        \
		make_path(path, format, args); \
		va_end(args);                  \
	} while (0)

int
pmci_read_text_at(int dir, const char *path, char *text, size_t size)
{
	const int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	size_t used = 0;
	ssize_t got = 1;
	int code;

	if (fd < 0)
		return -1;
	while (got > 0 && used < size) {
		got = TEMP_FAILURE_RETRY(read(fd, text + used, size - used));
		used += got > 0 ? (size_t)got : 0;
	}
	code = got < 0 ? errno : EOVERFLOW;
	(void)close(fd);
	if (got != 0) {
		errno = code;
		return -1;
	}
	text[used > 0 && text[used - 1] == '\n' ? used - 1 : used] = '\0';
	return 0;
}

int
pmci_sysfs_text(char *text, size_t size, const char *path, ...)
{
	char full[PATH_MAX];

	MAKE_PATH(full, path);
	return pmci_read_text_at(AT_FDCWD, full, text, size);
}

int
pmci_sysfs_number(long long *number, const char *path, ...)
{
	char full[PATH_MAX], text[32], *end;
	long long value;

	MAKE_PATH(full, path);
	if (pmci_read_text_at(AT_FDCWD, full, text, sizeof(text)) < 0)
		return -1;
	value = strtoll(text, &end, 0);
	if (end == text || *end != '\0') {
		errno = EINVAL;
		return -1;
	}
	*number = value;
	return 0;
}

int
pmci_sysfs_cpus(cpu_set_t *cpus, const char *path, ...)
{
	char full[PATH_MAX], text[4096], *end;

	MAKE_PATH(full, path);
	if (pmci_read_text_at(AT_FDCWD, full, text, sizeof(text)) < 0)
		return -1;
	CPU_ZERO(cpus);
	for (const char *at = text; *at != '\0'; at = end + (*end == ',')) {
		unsigned long cpu = strtoul(at, &end, 10), last = cpu;

		if (end == at) {
			errno = EINVAL;
			return -1;
		}
		if (*end == '-')
			last = strtoul(end + 1, &end, 10);
		for (; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, cpus);
	}
	return 0;
}

int
pmci_each_name_at(int dir, const char *path, pmci_name_fn *each, void *arg)
{
	struct dirent **entries;
	const int count = scandirat(dir, path, &entries, NULL, versionsort);
	int result = 0;

	if (count < 0)
		return pmci_refusal_shortage(errno);
	for (int i = 0; i < count; i++) {
		if (result == 0 && entries[i]->d_name[0] != '.')
			result = each(arg, entries[i]->d_name);
		free(entries[i]);
	}
	free((void *)entries);
	return result;
}

int
pmci_sysfs_each(pmci_name_fn *each, void *arg, const char *path, ...)
{
	char full[PATH_MAX];

	MAKE_PATH(full, path);
	return pmci_each_name_at(AT_FDCWD, full, each, arg);
}
