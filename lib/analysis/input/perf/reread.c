#include "analysis/input/perf/reread.h"

#include <stdlib.h>

#include "analysis/util/failure.h"
#include "base/table.h"

/* Each ring's records are wanted in order, so each keeps a window busy. */
enum { WINDOW_SIZE = 8 << 10, WINDOWS = 1024, SMALL_RECORD = 1 << 10 };

struct rereader {
	const struct input_source *source;
	struct reread_window {
		uint64_t offset;
		size_t size;
	} windows[WINDOWS];
	/* A small record that starts in a window ends in it. */
	uint8_t data[WINDOWS][WINDOW_SIZE + SMALL_RECORD];
	uint8_t large[UINT16_MAX];
};

struct rereader *
rereader_create(const struct input_source *source)
{
	struct rereader *r = calloc(1, sizeof(*r));

	if (r != NULL)
		r->source = source;
	return r;
}

static ssize_t
read_at_least(const struct rereader *r, uint8_t *to, size_t least, size_t most,
    uint64_t offset)
{
	const ssize_t got = source_reread(r->source, to, most, offset);

	if (got < 0 || (size_t)got >= least)
		return got;
	return failure_set(FAILURE_BAD_INPUT,
	    "%s shrank while it was being read", r->source->name);
}

const uint8_t *
reread_bytes(struct rereader *r, uint64_t offset, size_t size)
{
	const size_t within = offset % WINDOW_SIZE;
	const size_t at = hash_mix(offset - within, 0) % WINDOWS;
	struct reread_window *window = &r->windows[at];

	if (size > SMALL_RECORD)
		return read_at_least(r, r->large, size, size, offset) < 0 ?
		    NULL :
		    r->large;
	if (window->offset != offset - within || window->size < within + size) {
		const ssize_t got = read_at_least(r, r->data[at], within + size,
		    sizeof(r->data[at]), offset - within);

		*window = (struct reread_window) { offset - within,
			got < 0 ? 0 : (size_t)got };
		if (got < 0)
			return NULL;
	}
	return r->data[at] + within;
}
