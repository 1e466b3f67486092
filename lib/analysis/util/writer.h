/*
 * Output in large blocks, whatever the stream's own buffering. Write errors
 * stay on the stream, for its owner to find.
 */
#ifndef ANALYSIS_UTIL_WRITER_H
#define ANALYSIS_UTIL_WRITER_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/macros.h"

enum { WRITER_SHORT = 32, DECIMAL_DIGITS = 20 };

struct writer {
	FILE *stream;
	size_t used;
	char block[16 *
	    1024]; /* on the stack, which a profiler copies 64 KiB of */
};

void writer_start(struct writer *w, FILE *stream);
/* Empties the block. The stream may then be written directly. */
FILE *writer_flush(struct writer *w);
void writer_spill(struct writer *w, const void *data, size_t size);

static inline void
put_bytes(struct writer *w, const void *data, size_t size)
{
	if (size > sizeof(w->block) - w->used) {
		writer_spill(w, data, size);
		return;
	}
	memcpy(w->block + w->used, data, size);
	w->used += size;
}

/* These three write binary words, in the host's byte order. */
static inline void
put_u16(struct writer *out, uint64_t value)
{
	const uint16_t word = (uint16_t)value;

	put_bytes(out, &word, sizeof(word));
}

static inline void
put_u32(struct writer *out, uint64_t value)
{
	const uint32_t word = (uint32_t)value;

	put_bytes(out, &word, sizeof(word));
}

static inline void
put_u64(struct writer *out, uint64_t value)
{
	put_bytes(out, &value, sizeof(value));
}

static inline void
put_char(struct writer *w, char c)
{
	put_bytes(w, &c, 1);
}

static inline void
put_string(struct writer *w, const char *text)
{
	put_bytes(w, text, strlen(text));
}

/* The first `size' of WRITER_SHORT bytes: a copy of fixed size is no call. */
static inline void
put_short(struct writer *w, const char *data, size_t size)
{
	if (sizeof(w->block) - w->used < WRITER_SHORT)
		(void)writer_flush(w);
	memcpy(w->block + w->used, data, WRITER_SHORT);
	w->used += size;
}

static inline void
put_blanks(struct writer *w, size_t count)
{
	static const char blanks[] = "                                ";

	for (; count > WRITER_SHORT; count -= WRITER_SHORT)
		put_short(w, blanks, WRITER_SHORT);
	put_short(w, blanks, count);
}

/* Stores up to DECIMAL_DIGITS and no NUL, and returns how many. */
size_t format_decimal(char *text, uint64_t value);
void put_decimal(struct writer *w, uint64_t value);
/* With "0x" before it. */
void put_hex(struct writer *w, uint64_t value);
void put_repeated(struct writer *w, char c, size_t count);
void put_format(struct writer *w, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
