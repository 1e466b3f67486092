#include "analysis/util/gzip.h"

#include <limits.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/macros.h"

/* Adding 16 to the window's bits asks zlib for a gzip header. */
enum { GZIP_WINDOW = 16 + 15, GZIP_MEMORY = 8 };

struct gzip {
	z_stream stream;
	FILE *target;
	uint8_t block[16 * 1024];
};

static void
deflate_all(struct gzip *gzip, int flush)
{
	z_stream *stream = &gzip->stream;

	do {
		stream->next_out = gzip->block;
		stream->avail_out = sizeof(gzip->block);
		(void)deflate(stream, flush);
		(void)fwrite(gzip->block, 1,
		    sizeof(gzip->block) - stream->avail_out, gzip->target);
	} while (stream->avail_out == 0);
}

static ssize_t
gzip_write(void *cookie, const char *data, size_t size)
{
	struct gzip *gzip = cookie;

	for (size_t done = 0, part; done < size; done += part) {
		part = min_u64(size - done, UINT_MAX);
		gzip->stream.next_in = (const Bytef *)data + done;
		gzip->stream.avail_in = (uInt)part;
		deflate_all(gzip, Z_NO_FLUSH);
	}
	return (ssize_t)size;
}

static void
gzip_free(struct gzip *gzip)
{
	(void)deflateEnd(&gzip->stream);
	free(gzip);
}

static int
gzip_close(void *cookie)
{
	deflate_all(cookie, Z_FINISH);
	gzip_free(cookie);
	return 0;
}

FILE *
gzip_open(FILE *target)
{
	const cookie_io_functions_t functions = { .write = gzip_write,
		.close = gzip_close };
	struct gzip *gzip = calloc(1, sizeof(*gzip));
	FILE *stream = NULL;

	if (gzip == NULL)
		return NULL;
	gzip->target = target;
	if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
		GZIP_MEMORY, Z_DEFAULT_STRATEGY) == Z_OK)
		stream = fopencookie(gzip, "w", functions);
	if (stream == NULL)
		gzip_free(gzip);
	return stream;
}
