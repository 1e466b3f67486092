/* DWARF's numbers of variable length. Each takes at most ten bytes. */
#ifndef BASE_LEB128_H
#define BASE_LEB128_H

#include "base/cursor.h"

static inline uint64_t
cursor_uleb128(struct cursor *c)
{
	uint64_t value = 0;
	uint8_t byte = 0x80;

	for (unsigned shift = 0; (byte & 0x80) && shift < 70; shift += 7)
		value |= (uint64_t)((byte = cursor_u8(c)) & 0x7f) << shift;
	return value;
}

static inline int64_t
cursor_sleb128(struct cursor *c)
{
	const size_t start = c->off;
	const uint64_t value = cursor_uleb128(c);
	const size_t bits = 7 * (c->off - start);

	if (bits > 0 && bits < 64 && value >> (bits - 1) != 0)
		return (int64_t)(value | UINT64_MAX << bits);
	return (int64_t)value;
}

enum { LEB128_MAX = 10 };

/* Returns the end of what it stored. */
static inline uint8_t *
uleb128_store(uint8_t *to, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (uint8_t)(value | 0x80);
	*to++ = (uint8_t)value;
	return to;
}

#endif
