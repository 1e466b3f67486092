#include "common/target/program.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

static bool
is_program(const char *path)
{
	struct stat st;

	return stat(path, &st) == 0 && S_ISREG(st.st_mode) &&
	    access(path, X_OK) == 0;
}

bool
program_find(const char *name, char path[PATH_MAX])
{
	const char *at = getenv("PATH");

	if (strchr(name, '/') != NULL)
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX &&
		    is_program(path);
	for (at = at != NULL ? at : "/bin:/usr/bin";; at++) {
		const int span = (int)strcspn(at, ":");

		if (snprintf(path, PATH_MAX, "%.*s%s%s", span, at,
			span > 0 ? "/" : "", name) < PATH_MAX &&
		    is_program(path))
			return true;
		at += span;
		if (*at == '\0')
			return false;
	}
}

static bool
starts_with(const char *path, const char start[2])
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	char bytes[2];
	bool found;

	if (fd < 0)
		return false;
	found = read(fd, bytes, 2) == 2 && memcmp(bytes, start, 2) == 0;
	(void)close(fd);
	return found;
}

/* How the file gives its process more rights than ours, or NULL. */
static const char *
privilege_of(const char *path)
{
	const mode_t set_gid = S_ISGID | S_IXGRP;
	const char *how = NULL;
	struct statvfs mount;
	struct stat st;

	if (stat(path, &st) != 0)
		return NULL;
	if ((st.st_mode & S_ISUID) && st.st_uid != geteuid())
		how = "is set-user-ID";
	else if ((st.st_mode & set_gid) == set_gid && st.st_gid != getegid())
		how = "is set-group-ID";
	else if (geteuid() != 0 &&
	    getxattr(path, "security.capability", NULL, 0) > 0)
		how = "has file capabilities";
	if (how == NULL || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1 ||
	    (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)) ||
	    starts_with(path, "#!"))
		return NULL;
	return how;
}

int
program_check_measurable(const char *name)
{
	char path[PATH_MAX];
	const char *how;

	if (!program_find(name, path))
		return 0;
	how = access(path, R_OK) != 0 ? "is unreadable" : privilege_of(path);
	if (how == NULL || starts_with("/proc/sys/fs/suid_dumpable", "1\n"))
		return 0;
	return failure_set(FAILURE_SYSTEM,
	    "\"%s\" %s, so the kernel would stop measuring as it starts; run "
	    "%s itself as the file's owner and group (sudo %s, not "
	    "%s sudo), or measure whole CPUs with %s",
	    path, how, front_end->name, front_end->name, front_end->name,
	    front_end->whole_cpus);
}
