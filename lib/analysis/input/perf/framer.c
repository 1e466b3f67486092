#include "analysis/input/perf/framer.h"

#include "analysis/util/failure.h"

/* Carries the start of a record over to a block that has room for the rest. */
static int
next_block(struct framer *f)
{
	struct input_block *block = block_get(f->pool);

	if (block == NULL)
		return failure_no_memory();
	if (f->block != NULL)
		memcpy(
		    block->data, f->block->data + f->start, f->end - f->start);
	block_release(f->block);
	f->block = block;
	f->end -= f->start;
	f->start = 0;
	return 0;
}

static ssize_t
fill_block(struct framer *f, size_t size)
{
	if ((f->block == NULL || f->start + size > BLOCK_BYTES) &&
	    next_block(f) < 0)
		return -1;
	return f->fill(f->arg, f->block->data + f->end, BLOCK_BYTES - f->end,
	    f->offset + (f->end - f->start));
}

static inline int
need(struct framer *f, size_t size)
{
	while (f->end - f->start < size) {
		const ssize_t got = fill_block(f, size);

		if (got <= 0)
			return (int)got;
		f->end += (size_t)got;
	}
	return 1;
}

static const uint8_t *
hand_out(struct framer *f, size_t size)
{
	f->offset += size;
	f->start += size;
	return f->block->data + (f->start - size);
}

int
framer_record(struct framer *f, struct perf_record *raw)
{
	int result = need(f, PERF_HEADER_SIZE);

	if (result <= 0)
		return result;
	*raw = perf_record_at(f->block->data + f->start, f->swap);
	if ((result = need(f, raw->size)) > 0)
		raw->body.base = hand_out(f, raw->size);
	return result;
}

int
framer_bytes(struct framer *f, const uint8_t **data, uint64_t *size)
{
	const int result = need(f, 1);

	if (result > 0) {
		*size = min_u64(*size, f->end - f->start);
		*data = hand_out(f, *size);
	}
	return result;
}

bool
framer_is_midway(const struct framer *f)
{
	return f->end > f->start;
}

void
framer_free(struct framer *f)
{
	block_release(f->block);
}
