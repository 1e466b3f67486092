#include "analysis/tracepoint/print_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/tracepoint/constant.h"
#include "analysis/util/failure.h"

enum { NAMES_MAX = 512 };

/* The inside of a string literal. */
struct literal {
	const char *text;
	int length;
};

/* The arguments of a __print_symbolic() or a __print_flags(). */
struct tracepoint_names {
	uint64_t mask;
	struct literal separator; /* NULL unless they are flags */
	size_t count;
	struct value_name {
		uint64_t value;
		struct literal name;
	} items[];
};

static bool
skip(const char **at, const char *token)
{
	*at += strspn(*at, " ");
	if (strncmp(*at, token, strlen(token)) != 0)
		return false;
	*at += strlen(token);
	return true;
}

static bool
take_literal(const char **at, struct literal *literal)
{
	const char *end;

	if (!skip(at, "\""))
		return false;
	for (end = *at; *end != '"' && *end != '\0'; end++)
		end += *end == '\\' && end[1] != '\0';
	*literal = (struct literal) { *at, (int)(end - *at) };
	*at = end + (*end == '"');
	return *end == '"';
}

/* Moves to the comma or the closing bracket that ends an argument or a list. */
static const char *
skip_argument(const char *at)
{
	struct literal ignored;

	for (size_t depth = 0; *(at += strcspn(at, "\",(){}")) != '\0';) {
		if (*at == '"')
			(void)take_literal(&at, &ignored);
		else if (*at == '(' || *at == '{')
			depth++, at++;
		else if (depth == 0)
			break;
		else
			depth -= *at++ != ',';
	}
	return at;
}

/* Takes "REC->name", cast or in parentheses. *open counts those left open. */
static bool
take_field(const char **at, size_t *open)
{
	*open = 0;
	while (*(*at = constant_skip_casts(*at)) == '(')
		++*open, ++*at;
	if (!skip(at, "REC->"))
		return false;
	*at += strspn(*at, TRACEPOINT_WORD_CHARACTERS);
	while (*open > 0 && skip(at, ")"))
		--*open;
	return true;
}

/* The one field that an argument uses; NULL if it uses several, or none. */
static struct tracepoint_field *
only_field(struct tracepoint_format *format, const char *at, const char *end)
{
	const struct tracepoint_field *only = NULL;

	while ((at = memmem(at, (size_t)(end - at), "REC->", 5)) != NULL) {
		char name[TRACEPOINT_DECLARATION_MAX + 1];
		const struct tracepoint_field *field;

		at += 5;
		(void)snprintf(name, sizeof(name), "%.*s",
		    (int)strspn(at, TRACEPOINT_WORD_CHARACTERS), at);
		field = tracepoint_field_find(format, name);
		if (field == NULL || (only != NULL && field != only))
			return NULL;
		only = field;
	}
	return only != NULL && only->kind == TRACEPOINT_NUMBER ?
	    &format->fields[only - format->fields] :
	    NULL;
}

/* Takes "FIELD" or "FIELD & MASK". */
static bool
take_subject(const char **at, uint64_t *mask)
{
	size_t open;

	*mask = UINT64_MAX;
	if (!take_field(at, &open) ||
	    (skip(at, "&") && !constant_evaluate(at, mask)))
		return false;
	while (open > 0 && skip(at, ")"))
		open--;
	return open == 0;
}

/* A pair whose value is an enumerator's name cannot be used, and is skipped. */
static void
take_pairs(const char *at, struct tracepoint_names *names)
{
	while (names->count < NAMES_MAX && skip(&at, ",")) {
		struct value_name *item = &names->items[names->count];
		const char *pair = at;

		at = skip_argument(at);
		names->count += skip(&pair, "{") &&
		    constant_evaluate(&pair, &item->value) &&
		    skip(&pair, ",") && take_literal(&pair, &item->name);
	}
}

/* `at' follows "__print_". Leaves the field alone unless it is a table. */
static int
read_names(struct tracepoint_field *field, const char *at)
{
	const bool flags = skip(&at, "flags(") || skip(&at, "flags_u64(");
	struct tracepoint_names head = { 0 }, *names;

	if ((!flags && !skip(&at, "symbolic(") &&
		!skip(&at, "symbolic_u64(")) ||
	    !take_subject(&at, &head.mask) ||
	    (flags && (!skip(&at, ",") || !take_literal(&at, &head.separator))))
		return 0;
	names = malloc(sizeof(*names) + NAMES_MAX * sizeof(*names->items));
	if (names == NULL)
		return failure_no_memory();
	*names = head;
	take_pairs(at, names);
	field->names = realloc(
	    names, sizeof(*names) + names->count * sizeof(*names->items));
	if (field->names == NULL)
		field->names = names;
	return 0;
}

/* The letter of the conversion that takes the next argument; "*" for a width.
 */
static char
next_conversion(struct literal *rest, bool *inside)
{
	while (rest->length > 0) {
		const char c = *rest->text++;

		rest->length--;
		if (!*inside) {
			*inside = c == '%';
		} else if (c == '*') {
			return c;
		} else if (strchr("0123456789#-+. hlLzZjt", c) == NULL) {
			*inside = false;
			if (c != '%')
				return c;
		}
	}
	return '\0';
}

static int
read_argument(struct tracepoint_format *format, const char *at, const char *end,
    char conversion)
{
	static const char call[] = "__print_";
	struct tracepoint_field *field = only_field(format, at, end);
	const char *table = memmem(at, (size_t)(end - at), call, strlen(call));
	size_t open;

	if (field == NULL)
		return 0;
	if (table == NULL) {
		field->hex |= take_field(&at, &open) && at == end &&
		    (conversion == 'p' || conversion == 'x' ||
			conversion == 'X');
		return 0;
	}
	table += strlen(call);
	/* With two tables, which one holds would take running the argument. */
	if (field->names != NULL ||
	    memmem(table, (size_t)(end - table), call, strlen(call)) != NULL)
		return 0;
	return read_names(field, table);
}

int
print_format_apply(struct tracepoint_format *format, const char *text)
{
	const char *at = strstr(text, "\nprint fmt:");
	struct literal conversions;
	bool inside = false;

	if (at == NULL || !skip(&at, "\nprint fmt:") ||
	    !take_literal(&at, &conversions))
		return 0;
	/* Every argument of a system call is printed in hex, a count too. */
	if (tracepoint_field_find(format, "__syscall_nr") != NULL)
		conversions.length = 0;
	while (skip(&at, ",")) {
		const char *end = skip_argument(at), *last = end;

		while (last > at && (last[-1] == '\n' || last[-1] == ' '))
			last--;
		if (read_argument(format, at, last,
			next_conversion(&conversions, &inside)) < 0)
			return -1;
		at = end;
	}
	return 0;
}

/* Adds a name unless it does not fit, and says which. */
static bool
append(char *text, struct literal separator, struct literal name)
{
	const size_t used = strlen(text),
		     room = TRACEPOINT_NAMES_TEXT_MAX - used;

	return (size_t)snprintf(text + used, room, "%.*s%.*s",
		   used > 0 ? separator.length : 0,
		   used > 0 ? separator.text : "", name.length,
		   name.text) < room;
}

bool
print_format_name(const struct tracepoint_field *field, uint64_t value,
    char text[TRACEPOINT_NAMES_TEXT_MAX])
{
	const struct tracepoint_names *names = field->names;
	const uint64_t width = UINT64_MAX >> (64 - field->item_size * 8);
	char rest[sizeof("0x") + 16];

	if (names == NULL)
		return false;
	text[0] = '\0';
	value &= names->mask & width;
	for (size_t i = 0; i < names->count; i++) {
		const struct value_name *item = &names->items[i];

		if (names->separator.text == NULL) {
			if ((item->value & width) == value)
				return append(text, names->separator,
					   item->name) &&
				    text[0] != '\0';
		} else if (item->value != 0 &&
		    (value & item->value) == item->value) {
			value &= ~item->value;
			if (!append(text, names->separator, item->name))
				return false;
		}
	}
	if (text[0] == '\0' || value == 0)
		return text[0] != '\0';
	return append(text, names->separator,
	    (struct literal) {
		rest, snprintf(rest, sizeof(rest), "0x%" PRIx64, value) });
}
