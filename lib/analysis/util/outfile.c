#include "analysis/util/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/overwrite.h"
#include "base/clock.h"

enum { BUFFER_SIZE = 256 * 1024 };

static int
fail_and_discard(struct outfile *file, const char *path)
{
	const int cause = errno;

	(void)failure_set(FAILURE_SYSTEM, "cannot write \"%s\": %s; %s", path,
	    strerror(cause),
	    cause == ENOSPC || cause == EDQUOT ?
		"free some space, or write elsewhere" :
		"name a file in a directory that you can write");
	outfile_discard(file);
	return -1;
}

/* Beside the file, so that rename(2) works. Hidden from textfile collectors. */
static int
open_temporary(struct outfile *file, mode_t mode, const struct stat *older)
{
	const char *slash = strrchr(file->path, '/');
	const int directory = slash != NULL ? (int)(slash - file->path) + 1 : 0;
	char *name;
	int fd;

	if (asprintf(&name, "%.*s.pmc-%d-%llx.tmp", directory, file->path,
		getpid(), (unsigned long long)monotonic_ns()) < 0)
		return -1;
	fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0) {
		free(name);
		return -1;
	}
	file->temporary = name;
	if (older != NULL)
		(void)fchmod(fd, older->st_mode & mode);
	return fd;
}

/* Opened anew, it would have a position and permissions of its own. */
static int
open_in_place(const char *path)
{
	if (strcmp(path, "/dev/stdout") == 0)
		return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	if (strcmp(path, "/dev/stderr") == 0)
		return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
}

static int
open_with_mode(struct outfile *file, const char *path, mode_t mode)
{
	struct stat st;
	const bool exists = stat(path, &st) == 0;
	/* /dev/stdout may lead to a regular file that the shell holds open. */
	const bool in_place =
	    exists && (!S_ISREG(st.st_mode) || names_descriptor(path));
	int fd;

	*file = (struct outfile) { 0 };
	if (!in_place && overwrite_check_contents(path) < 0)
		return -1;
	file->path = exists && !in_place ? realpath(path, NULL) : strdup(path);
	if (file->path == NULL ||
	    (exists && !in_place && access(path, W_OK) != 0))
		return fail_and_discard(file, path);
	fd = in_place ? open_in_place(path) :
			open_temporary(file, mode, exists ? &st : NULL);
	if (fd < 0)
		return fail_and_discard(file, path);
	file->stream = fdopen(fd, "w");
	if (file->stream == NULL) {
		(void)close(fd);
		return fail_and_discard(file, path);
	}
	return 0;
}

int
outfile_open(struct outfile *file, const char *path)
{
	if (open_with_mode(file, path, 0666) < 0)
		return -1;
	/* Each write(2) to a file has a fixed cost, and reports run to
	 * megabytes. */
	if (file->temporary != NULL &&
	    (file->buffer = malloc(BUFFER_SIZE)) != NULL)
		(void)setvbuf(file->stream, file->buffer, _IOFBF, BUFFER_SIZE);
	return 0;
}

int
outfile_open_private(struct outfile *file, const char *path)
{
	if (open_with_mode(file, path, 0600) < 0)
		return -1;
	if (file->temporary != NULL)
		overwrite_lock(fileno(file->stream));
	return 0;
}

int
outfile_commit(struct outfile *file)
{
	FILE *const stream = file->stream;
	const bool failed = ferror(stream) != 0;

	/* The name may have been taken since it was opened. */
	if (file->temporary != NULL &&
	    overwrite_check_contents(file->path) < 0) {
		outfile_discard(file);
		return -1;
	}
	file->stream = NULL;
	if (fclose(stream) != 0 || failed ||
	    (file->temporary != NULL &&
		rename(file->temporary, file->path) != 0))
		return fail_and_discard(file, file->path);
	free(file->temporary);
	file->temporary = NULL;
	outfile_discard(file);
	return 0;
}

void
outfile_discard(struct outfile *file)
{
	if (file->stream != NULL)
		(void)fclose(file->stream);
	if (file->temporary != NULL)
		(void)unlink(file->temporary);
	free(file->temporary);
	free(file->path);
	free(file->buffer);
	*file = (struct outfile) { 0 };
}
