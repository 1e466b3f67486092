/* Makes libpmc see one of the machines that machines/ describes. */
#ifndef TEST_MACHINE_H
#define TEST_MACHINE_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/check.h"

/* Adds a file to the current machine. */
static inline void
machine_put(const char *name, const char *text)
{
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", getenv("LIBPMC_SYSROOT"), name);
	for (char *at = path; (at = strchr(at + 1, '/')) != NULL; *at = '/') {
		*at = '\0';
		mkdir(path, 0755);
	}
	test_write_file(path, text, strlen(text));
}

static inline void
machine_use(const char *name)
{
	char path[PATH_MAX], *text, *rest, *line;
	const char *pmu = "";
	size_t size;

	snprintf(path, sizeof(path), "%s/%s", MACHINES, name);
	rest = text = test_read_file(path, &size);
	setenv("LIBPMC_EVENTS", test_scratch("imports"), 1);
	setenv("LIBPMC_SYSROOT", test_scratch(name), 1);
	setenv("LIBPMC_CPUID", strsep(&rest, "\n"), 1);
	while ((line = strsep(&rest, "\n")) != NULL && line[0] != '\0') {
		const char *file = strsep(&line, " ]");

		if (file[0] == '[') {
			pmu = file + 1;
			continue;
		}
		snprintf(path, sizeof(path),
		    "/sys/bus/event_source/devices/%s/%s", pmu, file);
		machine_put(file[0] == '/' ? file : path, line ? line : "");
	}
	free(text);
}

/* A cmocka teardown: back to the real machine. */
static inline int
machine_leave(void **state)
{
	(void)state;
	unsetenv("LIBPMC_SYSROOT");
	unsetenv("LIBPMC_CPUID");
	return 0;
}

#endif
