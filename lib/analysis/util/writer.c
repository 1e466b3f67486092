#include "analysis/util/writer.h"

#include <stdarg.h>
#include <stdbool.h>

void
writer_start(struct writer *w, FILE *stream)
{
	/* All of it: a profiler's copy of the stack ends at an untouched page.
	 */
	*w = (struct writer) { .stream = stream };
}

FILE *
writer_flush(struct writer *w)
{
	(void)fwrite(w->block, 1, w->used, w->stream);
	w->used = 0;
	return w->stream;
}

void
writer_spill(struct writer *w, const void *data, size_t size)
{
	(void)writer_flush(w);
	if (size > sizeof(w->block)) {
		(void)fwrite(data, 1, size, w->stream);
		return;
	}
	memcpy(w->block, data, size);
	w->used = size;
}

static inline size_t
format_digits(char *text, uint64_t value, unsigned base)
{
	size_t count = 1;

	for (uint64_t rest = value; rest >= base; rest /= base)
		count++;
	for (size_t at = count; at-- > 0; value /= base)
		text[at] = "0123456789abcdef"[value % base];
	return count;
}

size_t
format_decimal(char *text, uint64_t value)
{
	return format_digits(text, value, 10);
}

static inline void
put_digits(struct writer *w, uint64_t value, unsigned base)
{
	if (sizeof(w->block) - w->used < DECIMAL_DIGITS)
		(void)writer_flush(w);
	w->used += format_digits(w->block + w->used, value, base);
}

void
put_decimal(struct writer *w, uint64_t value)
{
	put_digits(w, value, 10);
}

void
put_hex(struct writer *w, uint64_t value)
{
	put_string(w, "0x");
	put_digits(w, value, 16);
}

void
put_repeated(struct writer *w, char c, size_t count)
{
	while (count > 0) {
		const size_t part = min_u64(count, sizeof(w->block) - w->used);

		memset(w->block + w->used, c, part);
		w->used += part;
		count -= part;
		if (count > 0)
			(void)writer_flush(w);
	}
}

void
put_format(struct writer *w, const char *format, ...)
{
	const size_t room = sizeof(w->block) - w->used;
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(w->block + w->used, room, format, args);
	va_end(args);
	if (length >= 0 && (size_t)length < room) {
		w->used += (size_t)length;
		return;
	}
	va_start(args, format);
	(void)vfprintf(writer_flush(w), format, args);
	va_end(args);
}
