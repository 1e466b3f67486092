#include "common/target/cgroups.h"

#include <linux/magic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "analysis/util/failure.h"

/* 0 unless the path is a cgroup's directory. */
static ino_t
inode_of(const char *path)
{
	struct statfs filesystem;
	struct stat st;

	if (stat(path, &st) != 0 || !S_ISDIR(st.st_mode) ||
	    statfs(path, &filesystem) != 0 ||
	    (filesystem.f_type != CGROUP2_SUPER_MAGIC &&
		filesystem.f_type != CGROUP_SUPER_MAGIC))
		return 0;
	return st.st_ino;
}

static int
locate(struct cgroup *cgroup, const char *typed)
{
	/* Where version 1 holds the controller, version 2 cannot be measured.
	 */
	static const char *const roots[] = { "", "/sys/fs/cgroup/perf_event/",
		"/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

	for (size_t i = 0; typed[0] != '\0' && i < nitems(roots); i++) {
		char *path;
		ino_t inode;

		if (asprintf(&path, "%s%s", roots[i], typed) < 0)
			return failure_no_memory();
		if ((inode = inode_of(path)) != 0) {
			*cgroup = (struct cgroup) { typed, path, inode };
			return 0;
		}
		free(path);
	}
	return failure_set(FAILURE_BAD_INPUT,
	    "there is no cgroup \"%s\"; give a directory under /sys/fs/cgroup, "
	    "or the path in /proc/PID/cgroup",
	    typed);
}

int
cgroups_find(struct cgroups *cgroups, const struct word_list *words)
{
	if (words->count == 0)
		return 0;
	cgroups->items = calloc(words->count, sizeof(*cgroups->items));
	if (cgroups->items == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < words->count; i++) {
		if (locate(&cgroups->items[i], words->items[i]) < 0)
			return -1;
		cgroups->count++;
		for (size_t j = 0; j < i; j++)
			if (cgroups->items[j].inode == cgroups->items[i].inode)
				return failure_set(FAILURE_USAGE,
				    "the cgroup \"%s\" is named twice",
				    words->items[i]);
	}
	return 0;
}

const struct cgroup *
cgroups_removed(const struct cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->count; i++)
		if (inode_of(cgroups->items[i].path) != cgroups->items[i].inode)
			return &cgroups->items[i];
	return NULL;
}

void
cgroups_free(struct cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->count; i++)
		free(cgroups->items[i].path);
	free(cgroups->items);
	*cgroups = (struct cgroups) { 0 };
}
