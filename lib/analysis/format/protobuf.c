#include "analysis/format/protobuf.h"

enum { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2 };

void
message_number(struct message *m, unsigned field, uint64_t value)
{
	if (value != 0)
		message_present(m, field, value);
}

void
message_present(struct message *m, unsigned field, uint64_t value)
{
	message_varint(m, field << 3 | WIRE_VARINT);
	message_varint(m, value);
}

void
message_fixed64(struct message *m, unsigned field, uint64_t value)
{
	message_varint(m, field << 3 | WIRE_FIXED64);
	if (!message_reserve(m, sizeof(value)))
		return;
	for (size_t i = 0; i < sizeof(value); i++)
		m->data[m->size++] = (uint8_t)(value >> 8 * i);
}

void
message_text(struct message *m, unsigned field, const char *text)
{
	message_bytes(m, field, text, strlen(text));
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
