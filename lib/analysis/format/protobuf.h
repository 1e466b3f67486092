/* Protocol buffer messages. */
#ifndef ANALYSIS_FORMAT_PROTOBUF_H
#define ANALYSIS_FORMAT_PROTOBUF_H

#include <stdint.h>

#include "base/leb128.h"

#include "base/array.h"

/* A zeroed struct is an empty message. Running out of memory sticks. */
struct message {
	uint8_t *data;
	size_t size, capacity;
	bool failed;
};

static inline bool
message_reserve(struct message *m, size_t more)
{
	if (!ARRAY_RESERVE(m->data, m->capacity, m->size + more))
		m->failed = true;
	return !m->failed;
}

enum { VARINT_MAX = 10 };

/* Returns the end of what it stored. */
static inline uint8_t *
varint_store(uint8_t *to, uint64_t value)
{
	return uleb128_store(to, value);
}

/* A number with no field, as in a packed list. */
static inline void
message_varint(struct message *m, uint64_t value)
{
	if (message_reserve(m, VARINT_MAX))
		m->size =
		    (size_t)(varint_store(m->data + m->size, value) - m->data);
}

/* Zero, the default, is left out. */
void message_number(struct message *m, unsigned field, uint64_t value);
/* For a field whose reader tells zero from absent. */
void message_present(struct message *m, unsigned field, uint64_t value);
void message_fixed64(struct message *m, unsigned field, uint64_t value);
void message_text(struct message *m, unsigned field, const char *text);
void message_bytes(
    struct message *m, unsigned field, const void *data, size_t size);
/* Moves `inner' into a field, and leaves it empty. */
void message_nest(struct message *m, unsigned field, struct message *inner);

#endif
