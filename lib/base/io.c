#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

ssize_t
pmci_write_some(int fd, const void *data, size_t size)
{
	for (;;) {
		const ssize_t done = write(fd, data, size);

		if (done > 0)
			return done;
		if (done == 0)
			errno = EIO;
		if (errno == EAGAIN)
			(void)poll(&(struct pollfd) { fd, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			return -1;
	}
}

int
pmci_write_all(int fd, const void *data, size_t size)
{
	for (size_t at = 0; at < size;) {
		const ssize_t done =
		    pmci_write_some(fd, (const char *)data + at, size - at);

		if (done < 0)
			return -1;
		at += (size_t)done;
	}
	return 0;
}

ssize_t
pmci_read_start(const char *path, char *text, size_t size)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t used = 0;
	ssize_t got = 1;
	int code;

	if (fd < 0)
		return -1;
	while (got > 0 && used < size - 1) {
		got =
		    TEMP_FAILURE_RETRY(read(fd, text + used, size - 1 - used));
		used += got > 0 ? (size_t)got : 0;
	}
	code = errno;
	(void)close(fd);
	errno = code;
	text[used] = '\0';
	return got < 0 ? -1 : (ssize_t)used;
}

const char *
pmci_temporary_folder(void)
{
	const char *const folder = getenv("TMPDIR");

	return folder != NULL && *folder != '\0' ? folder : "/tmp";
}

int
pmci_temporary_file(void)
{
	char path[PATH_MAX];
	int fd;

	if ((size_t)snprintf(path, sizeof(path), "%s/libpmc-XXXXXX",
		pmci_temporary_folder()) >= sizeof(path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	if ((fd = mkostemp(path, O_CLOEXEC)) >= 0)
		(void)unlink(path);
	return fd;
}
