#include "pmc/browser.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/util/failure.h"

static bool
is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value != NULL && value[0] != '\0';
}

/*
 * By custom the variable lists commands, split by colons, in which %s may
 * stand for the address. The path reaches the shell only as an argument.
 */
static int
run_named(const char *browsers, char *path)
{
	static char sh[] = "/bin/sh", dash_c[] = "-c";
	const char *end = strchrnul(browsers, ':');
	const char *mark = strstr(browsers, "%s");
	char *script;
	int status = -1;
	pid_t pid;

	if (mark == NULL || mark > end)
		mark = end;
	if (asprintf(&script, "%.*s%s\"$1\"%.*s", (int)(mark - browsers),
		browsers, mark == end ? " " : "",
		mark == end ? 0 : (int)(end - mark - 2),
		mark == end ? "" : mark + 2) < 0)
		return failure_no_memory();
	if (posix_spawn(&pid, sh, NULL, NULL,
		(char *[]) { sh, dash_c, script, sh, path, NULL },
		environ) == 0)
		(void)TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	free(script);
	return status == 0 ? 1 :
			     failure_set(FAILURE_SYSTEM,
				 "BROWSER, which is \"%s\", failed; open the "
				 "file yourself",
				 browsers);
}

/* It may run for as long as the browser, so it gets none of our streams. */
static int
start_desktop_opener(char *path)
{
	static char opener[] = "xdg-open";
	posix_spawn_file_actions_t streams;
	posix_spawnattr_t attributes;
	pid_t pid;
	int cause;

	(void)posix_spawn_file_actions_init(&streams);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		(void)posix_spawn_file_actions_addopen(
		    &streams, fd, "/dev/null", O_RDWR, 0);
	(void)posix_spawnattr_init(&attributes);
	(void)posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	cause = posix_spawnp(&pid, opener, &streams, &attributes,
	    (char *[]) { opener, path, NULL }, environ);
	(void)posix_spawnattr_destroy(&attributes);
	(void)posix_spawn_file_actions_destroy(&streams);
	if (cause == 0 || cause == ENOENT)
		return cause == 0;
	return failure_set(FAILURE_SYSTEM,
	    "cannot run %s: %s; open the file yourself", opener,
	    strerror(cause));
}

int
browser_open(char *path)
{
	const char *named = getenv("BROWSER");

	if (named != NULL && named[0] != '\0')
		return run_named(named, path);
	return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") ?
	    start_desktop_opener(path) :
	    0;
}
