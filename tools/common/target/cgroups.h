/* The cgroups that --cgroup names. */
#ifndef TOOLS_TARGET_CGROUPS_H
#define TOOLS_TARGET_CGROUPS_H

#include <sys/types.h>

#include "common/request/requests.h"

struct cgroup {
	const char *typed;
	char *path;
	ino_t inode; /* a restarted service has the same path and a new inode */
};

struct cgroups {
	struct cgroup *items;
	size_t count;
};

/* Each word is a directory, or a path as in /proc/PID/cgroup. */
int cgroups_find(struct cgroups *cgroups, const struct word_list *words);
/* One that has been removed or replaced, or NULL. */
const struct cgroup *cgroups_removed(const struct cgroups *cgroups);
void cgroups_free(struct cgroups *cgroups);

#endif
