#include "analysis/util/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

size_t
text_decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const uint8_t *at = (const uint8_t *)text;
	size_t length;

	*code = at[0];
	if (at[0] < 0x80)
		return 1;
	if (at[0] < 0xc0 || at[0] > 0xf4)
		return 0;
	length = 2U + (at[0] >= 0xe0) + (at[0] >= 0xf0);
	*code = at[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (at[i] & 0x3fU);
	}
	if (*code < least[length] || *code > 0x10ffff ||
	    (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Whether a character acts on its reader, or is one that XML forbids. */
static bool
needs_escape(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) ||
	    (code >= 0x2028 && code <= 0x202e) ||
	    (code >= 0x2066 && code <= 0x2069) || code == 0xfffe ||
	    code == 0xffff;
}

/* How many bytes at text can go out as they are. */
static size_t
plain_length(const char *text, const char *also)
{
	size_t plain = 0, length;
	uint32_t code;

	while (text[plain] >= ' ' && text[plain] <= '~')
		plain++;
	while ((length = text_decode(text + plain, &code)) > 0 &&
	    !needs_escape(code))
		plain += length;
	if (also != NULL) {
		/* Not strcspn(), which would look past the plain run each time.
		 */
		for (; *also != '\0'; also++) {
			const char *found = memchr(text, *also, plain);

			if (found != NULL)
				plain = (size_t)(found - text);
		}
	}
	return plain;
}

/* Writes plain runs as they are, and lets escape() take the other bytes. */
static void
put_escaped(FILE *out, const char *text, const char *also,
    size_t (*escape)(FILE *, const char *))
{
	while (*text != '\0') {
		const size_t plain = plain_length(text, also);

		(void)fwrite(text, 1, plain, out);
		text += plain;
		if (*text != '\0')
			text += escape(out, text);
	}
}

static size_t
escape_hex(FILE *out, const char *text)
{
	(void)fprintf(out, "\\x%02x", (unsigned char)*text);
	return 1;
}

void
text_put(FILE *out, const char *text, const char *also)
{
	put_escaped(out, text, also, escape_hex);
}

bool
text_is_plain(const char *text, const char *also)
{
	return text[plain_length(text, also)] == '\0';
}

char *
text_clean(const char *text, const char *also)
{
	char *clean = NULL;
	size_t size;
	FILE *out;

	if (text_is_plain(text, also))
		return strdup(text);
	out = open_memstream(&clean, &size);
	if (out == NULL)
		return NULL;
	text_put(out, text, also);
	if (fclose(out) == 0)
		return clean;
	free(clean);
	return NULL;
}

char *
text_clean_vformat(const char *format, va_list args)
{
	char *raw, *clean;

	if (vasprintf(&raw, format, args) < 0)
		return NULL;
	clean = text_clean(raw, NULL);
	free(raw);
	return clean;
}

static size_t
escape_json(FILE *out, const char *text)
{
	uint32_t code;
	const size_t length = text_decode(text, &code);

	if (length == 0) {
		(void)fputc('\\', out);
		return escape_hex(out, text);
	}
	if (code == '"' || code == '\\')
		(void)fprintf(out, "\\%c", *text);
	else
		(void)fprintf(out, "\\u%04x", code);
	return length;
}

void
text_put_json(FILE *out, const char *text)
{
	if (text == NULL) {
		(void)fputs("null", out);
		return;
	}
	(void)fputc('"', out);
	put_escaped(out, text, TEXT_JSON_SPECIAL, escape_json);
	(void)fputc('"', out);
}

static const char xml_special[] = "<>&\"'";

static size_t
escape_xml(FILE *out, const char *text)
{
	if (strchr(xml_special, *text) == NULL)
		return escape_hex(out, text);
	(void)fprintf(out, "&#%d;", *text);
	return 1;
}

void
text_put_xml(FILE *out, const char *text)
{
	put_escaped(out, text, xml_special, escape_xml);
}

static size_t
escape_csv(FILE *out, const char *text)
{
	if (*text != '"')
		return escape_hex(out, text);
	(void)fputs("\"\"", out);
	return 1;
}

void
text_put_csv(FILE *out, const char *text)
{
	const char first = text[strspn(text, " ")];
	const bool formula = first != '\0' && strchr("=+-@", first) != NULL;
	const bool quoted = formula || strpbrk(text, ",;\"") != NULL;

	if (quoted)
		(void)fputs(formula ? "\"'" : "\"", out);
	put_escaped(out, text, "\"", escape_csv);
	if (quoted)
		(void)fputc('"', out);
}

static locale_t utf8_locale;

static void
load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* A character that wcwidth() does not know takes one column. */
static size_t
character_width(uint32_t code)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	locale_t before;
	int width;

	if (code < 0x80)
		return 1;
	(void)pthread_once(&once, load_utf8_locale);
	before = uselocale(utf8_locale);
	width = wcwidth((wchar_t)code);
	(void)uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

size_t
text_fit(const char *text, size_t *columns)
{
	const size_t most = *columns;
	size_t size = 0;

	for (*columns = 0; text[size] != '\0';) {
		uint32_t code;
		const size_t length = text_decode(text + size, &code);
		const size_t width = length > 0 ? character_width(code) : 1;
		const size_t end = size + (length > 0 ? length : 1);

		if (width > most - *columns ||
		    (end - 1) / TEXT_BYTES_PER_COLUMN >= most)
			break;
		*columns += width;
		size = end;
	}
	return size;
}

size_t
text_width(const char *text)
{
	size_t columns = SIZE_MAX;

	(void)text_fit(text, &columns);
	return columns;
}

void
text_put_shell(FILE *out, const char *word)
{
	static const char special[] = " !\"#$&'()*;<>?[\\]^`{|}~";

	if (word[0] != '\0' && text_is_plain(word, special)) {
		(void)fputs(word, out);
		return;
	}
	/* Only $'...' reads the \xNN that stands for a quote or a control code.
	 */
	const bool escapes = !text_is_plain(word, "'\\");

	(void)fputs(escapes ? "$'" : "'", out);
	text_put(out, word, "'\\");
	(void)fputc('\'', out);
}
