#include "analysis/input/unzstd.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "analysis/util/failure.h"

struct unzstd {
	ZSTD_DCtx *context;
	ZSTD_inBuffer in;
	const char *name;
	uint64_t before; /* the bytes of earlier pieces */
	bool in_frame, damaged;
};

struct unzstd *
unzstd_create(const char *name)
{
	struct unzstd *z = calloc(1, sizeof(*z));

	if (z == NULL || (z->context = ZSTD_createDCtx()) == NULL) {
		free(z);
		(void)failure_no_memory();
		return NULL;
	}
	z->name = name;
	(void)ZSTD_DCtx_setParameter(
	    z->context, ZSTD_d_windowLogMax, UNZSTD_WINDOW_LOG_MAX);
	return z;
}

void
unzstd_free(struct unzstd *z)
{
	if (z != NULL)
		(void)ZSTD_freeDCtx(z->context);
	free(z);
}

void
unzstd_feed(struct unzstd *z, const void *data, size_t size)
{
	z->before += z->in.size;
	z->in = (ZSTD_inBuffer) { data, size, 0 };
}

static int
explain(struct unzstd *z, size_t result)
{
	switch (ZSTD_getErrorCode(result)) {
	case ZSTD_error_memory_allocation:
		return failure_no_memory();
	case ZSTD_error_frameParameter_windowTooLarge:
		return failure_set(FAILURE_BAD_INPUT,
		    "%s is compressed with a window above the limit of %d MiB; a .zst file can be unpacked with `zstd -d --long=31'",
		    z->name, 1 << (UNZSTD_WINDOW_LOG_MAX - 20));
	default:
		z->damaged = true;
		return failure_set(FAILURE_BAD_INPUT,
		    "%s: the compressed data is damaged after offset %" PRIu64
		    ": %s",
		    z->name, z->before + z->in.pos, ZSTD_getErrorName(result));
	}
}

ssize_t
unzstd_read(struct unzstd *z, void *buffer, size_t size)
{
	ZSTD_outBuffer out = { buffer, size, 0 };

	/* Within a frame, output may be queued though no input is left. */
	while (z->in_frame || z->in.pos < z->in.size) {
		const size_t result =
		    ZSTD_decompressStream(z->context, &out, &z->in);

		if (ZSTD_isError(result))
			return explain(z, result);
		z->in_frame = result != 0;
		if (out.pos > 0 || z->in.pos == z->in.size)
			break;
	}
	return (ssize_t)out.pos;
}

bool
unzstd_in_frame(const struct unzstd *z)
{
	return z->in_frame;
}

bool
unzstd_is_damaged(const struct unzstd *z)
{
	return z->damaged;
}
