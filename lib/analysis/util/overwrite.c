#include "analysis/util/overwrite.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "base/array.h"

enum { SYMLINKS_MAX = 40 };

/* A log's writer locks this one byte, which tells its lock from any other. */
static const struct flock log_lock = {
	.l_type = F_WRLCK, .l_start = 0x706d636c, .l_len = 1
};

struct declared_file {
	char *owner, *name;
	enum file_use use;
};

static struct declared_file *declared;
static size_t ndeclared, declared_capacity;

/* A file's inode; or, if it does not exist, its directory's and its name. */
struct file_id {
	dev_t device;
	ino_t inode;
	char name[NAME_MAX + 1];
};

bool
names_descriptor(const char *path)
{
	return strncmp(path, "/dev/std", 8) == 0 ||
	    strncmp(path, "/dev/fd/", 8) == 0;
}

static bool
is_stream(const char *name)
{
	return strcmp(name, "-") == 0 || names_descriptor(name);
}

/* Follows dangling links to the place where the file would be created. */
static bool
identify_absent(const char *name, struct file_id *id)
{
	char path[2 * PATH_MAX], target[PATH_MAX], *base;
	struct stat st;

	(void)snprintf(
	    path, PATH_MAX, "%s%s", name[0] == '/' ? "" : "./", name);
	for (int links = 0;; links++) {
		const ssize_t n = readlink(path, target, sizeof(target) - 1);

		base = strrchr(path, '/') + 1;
		if (n <= 0)
			break;
		if (links == SYMLINKS_MAX)
			return false;
		target[n] = '\0';
		memcpy(target[0] == '/' ? path : base, target, (size_t)n + 1);
	}
	if (strlen(base) > NAME_MAX)
		return false;
	memcpy(id->name, base, strlen(base) + 1);
	*base = '\0';
	if (stat(path, &st) != 0)
		return false;
	id->device = st.st_dev;
	id->inode = st.st_ino;
	return true;
}

/* False if the name leads to no regular file, and could not lead to one. */
static bool
identify(const char *name, enum file_use use, struct file_id *id)
{
	const int fd = use == FILE_INPUT ? STDIN_FILENO : STDOUT_FILENO;
	struct stat st;

	if ((strcmp(name, "-") == 0 ? fstat(fd, &st) : stat(name, &st)) != 0)
		return identify_absent(name, id);
	*id = (struct file_id) { .device = st.st_dev, .inode = st.st_ino };
	return S_ISREG(st.st_mode);
}

static int
check_declared(const char *owner, const char *name, enum file_use use)
{
	struct file_id ours, theirs;

	if (!identify(name, use, &ours))
		return 0;
	for (size_t i = 0; i < ndeclared; i++) {
		const struct declared_file *other = &declared[i];
		const bool both_read =
		    use == FILE_INPUT && other->use == FILE_INPUT;
		const bool both_append = use == FILE_OUTPUT &&
		    other->use == FILE_OUTPUT && is_stream(name) &&
		    is_stream(other->name);

		if (both_read || both_append ||
		    strcmp(owner, other->owner) == 0 ||
		    !identify(other->name, other->use, &theirs) ||
		    ours.device != theirs.device ||
		    ours.inode != theirs.inode ||
		    strcmp(ours.name, theirs.name) != 0)
			continue;
		return failure_set(FAILURE_USAGE,
		    "%s and %s name the same file, \"%s\", and %s; give each its own",
		    other->owner, owner,
		    strcmp(name, "-") == 0 ? other->name : name,
		    use == FILE_INPUT || other->use == FILE_INPUT ?
			"an input is never replaced" :
			"both write it");
	}
	return 0;
}

/* By its first bytes, since on some file systems every file is executable. */
static bool
is_program(int fd)
{
	char start[SELFMAG];

	return pread(fd, start, sizeof(start), 0) == sizeof(start) &&
	    (memcmp(start, ELFMAG, SELFMAG) == 0 ||
		memcmp(start, "#!/", 3) == 0 || memcmp(start, "#! /", 4) == 0);
}

static bool
is_being_written(int fd)
{
	struct flock lock = log_lock;

	return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK &&
	    lock.l_start == log_lock.l_start;
}

int
overwrite_check_contents(const char *path)
{
	bool program, written = false;
	struct stat st;
	int fd;

	if (stat(path, &st) != 0 || !S_ISREG(st.st_mode))
		return 0;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	program = fd >= 0 ? is_program(fd) : (st.st_mode & 0111) != 0;
	if (fd >= 0) {
		written = is_being_written(fd);
		(void)close(fd);
	}
	if (program)
		return failure_set(FAILURE_USAGE,
		    "\"%s\" is a program or library, which no output replaces; "
		    "name a file for the output, and put the command after it",
		    path);
	if (written)
		return failure_set(FAILURE_USAGE,
		    "\"%s\" is a log that a %s is still writing; name "
		    "another file, or wait for that run to end",
		    path, front_end->name);
	return 0;
}

static int
check(const char *owner, const char *name, enum file_use use)
{
	if (check_declared(owner, name, use) < 0)
		return -1;
	return use == FILE_INPUT || is_stream(name) ?
	    0 :
	    overwrite_check_contents(name);
}

int
overwrite_check(const char *owner, const char *name)
{
	return check(owner, name, FILE_OUTPUT);
}

void
overwrite_lock(int fd)
{
	struct flock lock = log_lock;

	/* A file system with no locks still takes the log. */
	(void)fcntl(fd, F_OFD_SETLK, &lock);
}

/*
 * The shell may keep the stream open after we exit, and a lock with it. So the
 * lock goes on a descriptor of our own, which stays open.
 */
static void
lock_stream(const char *name)
{
	const char *path = strcmp(name, "-") == 0 ? "/dev/stdout" : name;
	struct stat st;

	if (stat(path, &st) == 0 && S_ISREG(st.st_mode))
		overwrite_lock(open(path, O_WRONLY | O_CLOEXEC));
}

int
overwrite_declare(const char *owner, const char *name, enum file_use use)
{
	struct declared_file file = { .use = use };

	if (name == NULL)
		return 0;
	if (check(owner, name, use) < 0)
		return -1;
	if (use == FILE_LOG && is_stream(name))
		lock_stream(name);
	if ((file.owner = strdup(owner)) == NULL ||
	    (file.name = strdup(name)) == NULL ||
	    !ARRAY_RESERVE(declared, declared_capacity, ndeclared + 1)) {
		free(file.owner);
		free(file.name);
		return failure_no_memory();
	}
	declared[ndeclared++] = file;
	return 0;
}
