#include "common/output/terminal.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "analysis/util/text.h"

#define ELLIPSIS "\u2026"

enum {
	ELLIPSIS_SIZE = sizeof(ELLIPSIS) - 1,
	BRACKETS_MAX = 8,
	HANGING_INDENT = 2
};

size_t
terminal_columns(FILE *stream)
{
	const char *text = getenv("COLUMNS");
	const long asked = text != NULL ? strtol(text, NULL, 10) : 0;
	struct winsize size;

	if (asked > 0)
		return (size_t)asked;
	if (ioctl(fileno(stream), TIOCGWINSZ, &size) == 0 && size.ws_col != 0)
		return size.ws_col;
	return COLUMNS_UNLIMITED;
}

/* The bytes from `from' up to `to' are no fewer than the ellipsis's. */
static void
elide(char *from, const char *to)
{
	memmove(from + ELLIPSIS_SIZE, to, strlen(to) + 1);
	for (size_t i = 0; i < ELLIPSIS_SIZE; i++)
		from[i] = ELLIPSIS[i];
}

/* Empties the longest pair of outermost brackets. False if none is left. */
static bool
elide_brackets(char *text)
{
	char *opened = text, *longest = NULL;
	size_t depth = 0, most = ELLIPSIS_SIZE;

	for (char *at = text; *at != '\0'; at++) {
		if (*at == '<' || *at == '(') {
			if (depth++ == 0)
				opened = at + 1;
		} else if ((*at == '>' || *at == ')') && depth > 0 &&
		    --depth == 0 && (size_t)(at - opened) > most) {
			longest = opened;
			most = (size_t)(at - opened);
		}
	}
	if (longest != NULL)
		elide(longest, longest + most);
	return longest != NULL;
}

/* The end of a name or path says more than its start, so more of it stays. */
static void
elide_middle(char *text, size_t columns)
{
	const size_t indent = strspn(text, " ");
	size_t head =
	    indent < columns ? indent + (columns - 1 - indent) / 3 : 0;
	char *const from = text + text_fit(text, &head);
	const char *to = from;
	size_t left = text_width(from);

	while (*to != '\0' &&
	    (head + 1 + left > columns || to < from + ELLIPSIS_SIZE)) {
		char character[TEXT_BYTES_PER_COLUMN + 1] = "";
		uint32_t code;
		const size_t size = text_decode(to, &code);

		memcpy(character, to, size > 0 ? size : 1);
		left -= text_width(character);
		to += strlen(character);
	}
	if (to >= from + ELLIPSIS_SIZE)
		elide(from, to);
	else
		*from = '\0';
}

void
terminal_shorten(char *text, size_t columns)
{
	for (size_t pairs = 0; text_width(text) > columns; pairs++)
		if (pairs == BRACKETS_MAX || !elide_brackets(text)) {
			elide_middle(text, columns);
			break;
		}
}

void
terminal_put_wrapped(FILE *out, const char *text, size_t columns)
{
	size_t indent = 0;

	do {
		size_t room = columns > indent + 2 ? columns - indent : 2;
		size_t size = text_fit(text, &room);
		const char *blank =
		    text[size] != '\0' ? memrchr(text, ' ', size + 1) : NULL;

		if (blank != NULL && blank > text)
			size = (size_t)(blank - text);
		(void)fprintf(
		    out, "%*s%.*s\n", (int)indent, "", (int)size, text);
		text += size + strspn(text + size, " ");
		indent = HANGING_INDENT;
	} while (*text != '\0');
}
