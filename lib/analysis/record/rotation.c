#include "analysis/record/rotation.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/util/overwrite.h"

/* Each 0 stands for a digit. */
static const char stamp_shape[] = "-00000000T000000.000Z";

static const char *
base_name(const char *log_path)
{
	const char *const slash = strrchr(log_path, '/');

	return slash != NULL ? slash + 1 : log_path;
}

/* The time goes before the extensions. A leading dot starts none. */
static const char *
extensions(const char *log_path)
{
	const char *const base = base_name(log_path);

	return strchrnul(base + (*base == '.'), '.');
}

char *
rotation_name(const char *log_path, uint64_t wall_ns)
{
	const char *const tail = extensions(log_path);
	const time_t seconds = (time_t)(wall_ns / NS_PER_SECOND);
	char stamp[32] = "", *name;
	struct tm utc;

	if (gmtime_r(&seconds, &utc) != NULL)
		(void)strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", &utc);
	if (asprintf(&name, "%.*s-%s.%03uZ%s", (int)(tail - log_path), log_path,
		stamp, (unsigned)(wall_ns % NS_PER_SECOND / NS_PER_MS),
		tail) >= 0)
		return name;
	(void)failure_no_memory();
	return NULL;
}

static bool
is_rotated_log(const char *log_path, const char *name)
{
	const char *const base = base_name(log_path),
			  *tail = extensions(log_path);

	if (strncmp(name, base, (size_t)(tail - base)) != 0)
		return false;
	name += tail - base;
	for (const char *want = stamp_shape; *want != '\0'; want++, name++)
		if (*want == '0' ? *name < '0' || *name > '9' : *name != *want)
			return false;
	return strcmp(name, tail) == 0;
}

static int
newest_first(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*b)->d_name, (*a)->d_name);
}

/* `folder' is empty, or ends in a slash. */
static void
remove_log(const char *folder, const char *name)
{
	char path[PATH_MAX + NAME_MAX];

	(void)snprintf(path, sizeof(path), "%s%s", folder, name);
	if (overwrite_check(front_end->rotate_keep, path) < 0)
		warning("an old log is kept: %s", failure_text());
	else if (unlink(path) != 0)
		warning("cannot remove the old log \"%s\": %s", name,
		    strerror(errno));
}

void
rotation_prune(const char *log_path, uint32_t keep)
{
	char *const path =
	    strndup(log_path, (size_t)(base_name(log_path) - log_path));
	const int directory = path == NULL ?
	    -1 :
	    open(*path != '\0' ? path : ".", O_DIRECTORY | O_CLOEXEC);
	struct dirent **entries = NULL;
	const int n = directory < 0 ?
	    -1 :
	    scandirat(directory, ".", &entries, NULL, newest_first);

	if (n < 0)
		warning("cannot look for old logs of \"%s\": %s", log_path,
		    strerror(errno));
	for (int i = 0; i < n; i++) {
		const char *const name = entries[i]->d_name;

		if (is_rotated_log(log_path, name)) {
			if (keep > 0)
				keep--;
			else
				remove_log(path, name);
		}
		free(entries[i]);
	}
	free(entries);
	if (directory >= 0)
		(void)close(directory);
	free(path);
}
