/* Opening files whose names come from a recording, and so are not trusted. */
#ifndef ANALYSIS_ELF_UNTRUSTED_OPEN_H
#define ANALYSIS_ELF_UNTRUSTED_OPEN_H

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/macros.h"

/* False if the result is too long to name a file. */
bool path_format(char path[PATH_MAX], const char *format, ...)
    PRINTF_LIKE(2, 3);

/*
 * Opens a regular file for reading; `flags' may add O_NOFOLLOW. Anything else
 * is left unopened, as opening a pipe blocks and opening a device acts on it.
 * Returns -1 with errno, which is then ENODEV.
 */
int regular_open(const char *path, int flags, struct stat *status);

static inline uint64_t
modified_ns(const struct stat *status)
{
	return (uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND +
	    (uint64_t)status->st_mtim.tv_nsec;
}

/*
 * The latest that its contents can have changed: `cp -p' sets the time of
 * modification back, but not this. 0 if it is deleted, which also counts as a
 * change.
 */
static inline uint64_t
changed_ns(const struct stat *status)
{
	if (status->st_nlink == 0)
		return 0;
	return (uint64_t)status->st_ctim.tv_sec * NS_PER_SECOND +
	    (uint64_t)status->st_ctim.tv_nsec;
}

#endif
