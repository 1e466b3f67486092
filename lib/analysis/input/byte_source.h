/* The bytes of a file, pipe or socket, unpacked if they are zstd's. */
#ifndef ANALYSIS_INPUT_BYTE_SOURCE_H
#define ANALYSIS_INPUT_BYTE_SOURCE_H

#include <stdbool.h>
#include <sys/types.h>

#include "analysis/input/types.h"
#include "analysis/input/unzstd.h"

enum { SOURCE_HEAD_SIZE = 16 };

struct input_source {
	int fd;
	const char *name;
	const struct input_options *options;
	uint64_t done, total; /* of the descriptor; total is 0 if unknown */
	uint64_t reported;
	bool seekable;       /* a plain file, which source_read_at() can read */
	uint64_t origin;     /* where in that file the input starts */
	uint64_t written_ns; /* when that file was last written; or 0 */

	/* The input's first bytes, and how many of them have been handed on. */
	uint8_t head[SOURCE_HEAD_SIZE];
	size_t head_size, head_used;

	struct unzstd *zstd; /* NULL if the input is plain */
	uint8_t *packed;
	int temporary_fd; /* our temporary file, or -1 */
};

/* Reads the head. The source must be closed even after a failure. */
int source_open(
    struct input_source *source, int fd, const struct input_options *options);
void source_close(struct input_source *source);

/* Waits for at least one byte. Returns how many came, 0 at the end, or -1. */
ssize_t source_read(struct input_source *source, void *buffer, size_t size);
/* Whether no byte comes to the descriptor within that time. */
bool source_pauses(const struct input_source *source, int milliseconds);
/* Whether the end came in the middle of a zstd frame. */
bool source_was_cut(const struct input_source *source);
/* Whether a read failed because zstd found its data damaged. */
bool source_is_damaged(const struct input_source *source);

/* Makes an unread source seekable, through a temporary file if need be. */
int source_make_seekable(struct input_source *source);
/* Reads less than `size' only at the end. */
ssize_t source_read_at(
    struct input_source *source, void *buffer, size_t size, uint64_t offset);
/* Like source_read_at(), but the bytes do not count as progress. */
ssize_t source_reread(const struct input_source *source, void *buffer,
    size_t size, uint64_t offset);

#endif
