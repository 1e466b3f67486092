#include "analysis/format/protobuf.h"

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

static void
deflate_all(struct gzip *gzip, int flush)
{
	z_stream *stream = &gzip->stream;
	uint8_t block[16 * 1024];

	do {
		stream->next_out = block;
		stream->avail_out = sizeof(block);
		(void)deflate(stream, flush);
		put_bytes(gzip->out, block, sizeof(block) - stream->avail_out);
	} while (stream->avail_out == 0);
	stream->next_out = NULL;
}

static void
compress_block(void *arg, const void *data, size_t size)
{
	struct gzip *gzip = arg;

	gzip->stream.next_in = data;
	gzip->stream.avail_in = (uInt)size;
	deflate_all(gzip, Z_NO_FLUSH);
}

bool
gzip_start(struct gzip *gzip, struct writer *out)
{
	*gzip = (struct gzip) { .out = out };
	if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW,
		GZIP_MEMORY, Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	gzip->relay = relay_create(compress_block, gzip);
	if (gzip->relay == NULL)
		(void)deflateEnd(&gzip->stream);
	return gzip->relay != NULL;
}

void
gzip_drain(struct gzip *gzip, struct message *m, bool last)
{
	relay_put(gzip->relay, m->data, m->size);
	m->size = 0;
	if (!last)
		return;
	relay_finish(gzip->relay);
	deflate_all(gzip, Z_FINISH);
	(void)deflateEnd(&gzip->stream);
}
