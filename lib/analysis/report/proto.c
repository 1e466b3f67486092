#include "analysis/report/proto.h"

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
	GZIP_WINDOW = 16 + 15,
	GZIP_MEMORY = 8
};

void
message_number(struct message *m, unsigned field, uint64_t value)
{
	if (value == 0)
		return;
	message_varint(m, field << 3 | WIRE_VARINT);
	message_varint(m, value);
}

void
message_bytes(struct message *m, unsigned field, const void *data, size_t size)
{
	message_varint(m, field << 3 | WIRE_BYTES);
	message_varint(m, size);
	if (size == 0 || !message_reserve(m, size))
		return;
	memcpy(m->data + m->size, data, size);
	m->size += size;
}

void
message_nest(struct message *m, unsigned field, struct message *inner)
{
	message_bytes(m, field, inner->data, inner->size);
	m->failed |= inner->failed;
	inner->size = 0;
}

bool
gzip_start(struct gzip *gzip, struct writer *out)
{
	*gzip = (struct gzip) { .out = out };
	return deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED,
		   GZIP_WINDOW, GZIP_MEMORY, Z_DEFAULT_STRATEGY) == Z_OK;
}

void
gzip_drain(struct gzip *gzip, struct message *m, bool last)
{
	z_stream *stream = &gzip->stream;
	uint8_t block[16 * 1024];

	stream->next_in = m->data;
	stream->avail_in = (uInt)m->size;
	do {
		stream->next_out = block;
		stream->avail_out = sizeof(block);
		(void)deflate(stream, last ? Z_FINISH : Z_NO_FLUSH);
		put_bytes(gzip->out, block, sizeof(block) - stream->avail_out);
	} while (stream->avail_out == 0);
	stream->next_out = NULL;
	m->size = 0;
	if (last)
		(void)deflateEnd(stream);
}
