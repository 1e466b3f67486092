/*
 * Bounds-checked reading of untrusted bytes. A failure sticks and leaves `off'
 * where it happened, so a parser checks once for each record.
 */
#ifndef BASE_CURSOR_H
#define BASE_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *base;
	size_t size, off;
	bool failed;
	bool swap; /* the bytes are in the other order than this machine's */
};

static inline struct cursor
cursor_over(const void *data, size_t size)
{
	return (struct cursor) { .base = data, .size = size };
}

static inline size_t
cursor_left(const struct cursor *c)
{
	return c->failed ? 0 : c->size - c->off;
}

/* The next n bytes, or NULL. */
static inline const uint8_t *
cursor_take(struct cursor *c, uint64_t n)
{
	if (c->failed || n > c->size - c->off) {
		c->failed = true;
		return NULL;
	}
	c->off += n;
	return c->base + (c->off - n);
}

static inline void
cursor_skip(struct cursor *c, uint64_t n)
{
	(void)cursor_take(c, n);
}

static inline void
cursor_copy(struct cursor *c, void *to, size_t n)
{
	const uint8_t *from = cursor_take(c, n);

	if (from != NULL)
		memcpy(to, from, n);
	else
		memset(to, 0, n);
}

static inline uint8_t
cursor_u8(struct cursor *c)
{
	uint8_t v;

	cursor_copy(c, &v, sizeof(v));
	return v;
}

static inline uint16_t
cursor_u16(struct cursor *c)
{
	uint16_t v;

	cursor_copy(c, &v, sizeof(v));
	return c->swap ? __builtin_bswap16(v) : v;
}

static inline uint32_t
cursor_u32(struct cursor *c)
{
	uint32_t v;

	cursor_copy(c, &v, sizeof(v));
	return c->swap ? __builtin_bswap32(v) : v;
}

static inline uint64_t
cursor_u64(struct cursor *c)
{
	uint64_t v;

	cursor_copy(c, &v, sizeof(v));
	return c->swap ? __builtin_bswap64(v) : v;
}

/* A string that ends within the input, or "" and a failure. */
static inline const char *
cursor_string(struct cursor *c)
{
	const size_t left = cursor_left(c);
	const size_t length =
	    left == 0 ? 0 : strnlen((const char *)c->base + c->off, left);
	const uint8_t *text = cursor_take(c, length + 1);

	return text != NULL ? (const char *)text : "";
}

#endif
