#include "analysis/input/byte_source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/util/failure.h"
#include "base/io.h"

enum { PIECE_SIZE = 128 << 10, PROGRESS_STEP = 1 << 20 };

static void
report_progress(struct input_source *s, uint64_t done)
{
	s->done = done;
	if (s->options->progress == NULL ||
	    done / PROGRESS_STEP == s->reported / PROGRESS_STEP)
		return;
	s->reported = done;
	s->options->progress(s->options->progress_arg, done,
	    s->total != 0 ? max_u64(s->total, done) : 0);
}

static int
fail_to_read(const struct input_source *s)
{
	return failure_set(
	    FAILURE_IO, "cannot read %s: %s", s->name, strerror(errno));
}

static ssize_t
read_descriptor(struct input_source *s, void *buffer, size_t size)
{
	ssize_t got;

	while ((got = read(s->fd, buffer, size)) < 0) {
		/* A sender that was killed may reset its connection. */
		if (errno == ECONNRESET)
			return 0;
		if (errno == EAGAIN)
			(void)poll(
			    &(struct pollfd) { s->fd, POLLIN, 0 }, 1, -1);
		else if (errno != EINTR)
			return fail_to_read(s);
	}
	report_progress(s, s->done + (uint64_t)got);
	return got;
}

static ssize_t
read_unpacked(struct input_source *s, void *buffer, size_t size)
{
	ssize_t got;

	if (s->zstd == NULL)
		return read_descriptor(s, buffer, size);
	while ((got = unzstd_read(s->zstd, buffer, size)) == 0) {
		if ((got = read_descriptor(s, s->packed, PIECE_SIZE)) <= 0)
			break;
		unzstd_feed(s->zstd, s->packed, (size_t)got);
	}
	return got;
}

static int
read_head(struct input_source *s)
{
	ssize_t got = 1;

	for (s->head_size = 0; got > 0 && s->head_size < sizeof(s->head);
	     s->head_size += (size_t)got)
		if ((got = read_unpacked(s, s->head + s->head_size,
			 sizeof(s->head) - s->head_size)) < 0)
			return -1;
	return 0;
}

/* A frame, as much of its start as there is, or a skippable frame. */
static bool
head_is_zstd(const struct input_source *s)
{
	return (s->head_size > 0 &&
		   memcmp(s->head, "\x28\xb5\x2f\xfd",
		       min_u64(s->head_size, 4)) == 0) ||
	    (s->head_size >= 4 && (s->head[0] & 0xf0) == 0x50 &&
		memcmp(s->head + 1, "\x2a\x4d\x18", 3) == 0);
}

static int
start_unpacking(struct input_source *s)
{
	s->seekable = false;
	if ((s->zstd = unzstd_create(s->name)) == NULL)
		return -1;
	if ((s->packed = malloc(PIECE_SIZE)) == NULL)
		return failure_no_memory();
	memcpy(s->packed, s->head, s->head_size);
	unzstd_feed(s->zstd, s->packed, s->head_size);
	return read_head(s);
}

static int
refuse_folder(const struct input_source *s)
{
	if (faccessat(s->fd, "data.0", F_OK, 0) == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "%s is a folder, as `perf record --threads' writes; record without that option",
		    s->name);
	return failure_set(FAILURE_BAD_INPUT,
	    "%s is a folder, not a recording; name a pmclog or perf.data file",
	    s->name);
}

int
source_open(struct input_source *s, int fd, const struct input_options *options)
{
	const off_t origin = lseek(fd, 0, SEEK_CUR);
	struct stat status;

	*s = (struct input_source) { .fd = fd,
		.name = options->name != NULL ? options->name : "the input",
		.options = options,
		.temporary_fd = -1 };
	if (fstat(fd, &status) < 0)
		return fail_to_read(s);
	if (S_ISDIR(status.st_mode))
		return refuse_folder(s);
	if (S_ISREG(status.st_mode) && origin >= 0 && origin < status.st_size) {
		s->seekable = true;
		s->origin = (uint64_t)origin;
		s->written_ns = modified_ns(&status);
		s->total = (uint64_t)(status.st_size - origin);
	}
	if (read_head(s) < 0)
		return -1;
	return head_is_zstd(s) ? start_unpacking(s) : 0;
}

void
source_close(struct input_source *s)
{
	unzstd_free(s->zstd);
	free(s->packed);
	if (s->temporary_fd >= 0)
		(void)close(s->temporary_fd);
}

ssize_t
source_read(struct input_source *s, void *buffer, size_t size)
{
	const size_t held = min_u64(size, s->head_size - s->head_used);

	if (held == 0)
		return read_unpacked(s, buffer, size);
	memcpy(buffer, s->head + s->head_used, held);
	s->head_used += held;
	return (ssize_t)held;
}

bool
source_pauses(const struct input_source *s, int milliseconds)
{
	return poll(&(struct pollfd) { s->fd, POLLIN, 0 }, 1, milliseconds) ==
	    0;
}

bool
source_was_cut(const struct input_source *s)
{
	return s->zstd != NULL && unzstd_in_frame(s->zstd);
}

bool
source_is_damaged(const struct input_source *s)
{
	return s->zstd != NULL && unzstd_is_damaged(s->zstd);
}

static int
fail_to_copy(const struct input_source *s)
{
	return failure_set(FAILURE_IO,
	    "cannot hold a copy of %s in %s: %s; set TMPDIR, or name a plain file",
	    s->name, pmci_temporary_folder(), strerror(errno));
}

static int
copy_to_temporary(struct input_source *s, uint8_t *piece)
{
	uint64_t size = 0;
	ssize_t got;

	while ((got = source_read(s, piece, PIECE_SIZE)) > 0) {
		if (pmci_write_all(s->temporary_fd, piece, (size_t)got) < 0)
			return fail_to_copy(s);
		size += (uint64_t)got;
	}
	s->fd = s->temporary_fd;
	s->seekable = true;
	s->origin = s->done = 0;
	s->total = size;
	return (int)got;
}

int
source_make_seekable(struct input_source *s)
{
	uint8_t *piece;
	int result;

	if (s->seekable)
		return 0;
	if ((s->temporary_fd = pmci_temporary_file()) < 0)
		return fail_to_copy(s);
	if ((piece = malloc(PIECE_SIZE)) == NULL)
		return failure_no_memory();
	result = copy_to_temporary(s, piece);
	free(piece);
	return result;
}

ssize_t
source_reread(
    const struct input_source *s, void *buffer, size_t size, uint64_t offset)
{
	size_t have = 0;

	if (offset >= s->total)
		return 0;
	size = min_u64(size, s->total - offset);
	while (have < size) {
		const ssize_t got = pread(s->fd, (uint8_t *)buffer + have,
		    size - have, (off_t)(s->origin + offset + have));

		if (got == 0)
			break;
		if (got < 0 && errno != EINTR)
			return fail_to_read(s);
		have += got < 0 ? 0 : (size_t)got;
	}
	return (ssize_t)have;
}

ssize_t
source_read_at(
    struct input_source *s, void *buffer, size_t size, uint64_t offset)
{
	const ssize_t got = source_reread(s, buffer, size, offset);

	if (got > 0)
		report_progress(s, min_u64(s->done + (uint64_t)got, s->total));
	return got;
}
