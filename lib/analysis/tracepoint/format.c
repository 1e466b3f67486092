#include "analysis/tracepoint/format.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <traceevent/event-parse.h>

#include "analysis/util/failure.h"
#include "base/cursor.h"

#define DIGITS "0123456789"

/* libtraceevent keeps its parser's state in globals. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

static bool
skip_text(const char **at, const char *text)
{
	const size_t length = strlen(text);

	if (strncmp(*at, text, length) != 0)
		return false;
	*at += length;
	return true;
}

/* Copies "\tKEY:NUMBER;". No record is as long as a number of six digits. */
static bool
copy_number(FILE *out, const char **at, const char *key)
{
	const char *const start = *at;
	size_t digits;

	if (!skip_text(at, key) || (digits = strspn(*at, DIGITS)) == 0 ||
	    digits > 5 || (*at)[digits] != ';')
		return false;
	*at += digits + 1;
	(void)fwrite(start, 1, (size_t)(*at - start), out);
	return true;
}

static bool
skip_word(const char **at)
{
	const size_t length = strspn(*at, TRACEPOINT_WORD_CHARACTERS);

	if (length == 0 || strspn(*at, DIGITS) > 0)
		return false;
	*at += length;
	return true;
}

/* Copies the brackets after a name. A length that is no number is left out. */
static bool
copy_lengths(FILE *out, const char *at)
{
	while (skip_text(&at, "[")) {
		const size_t digits = strspn(at, DIGITS);
		const char *close = strchr(at, ']');

		if (close == NULL)
			return false;
		(void)fprintf(out, "[%.*s]",
		    at + digits == close && digits <= 5 ? (int)digits : 0, at);
		at = close + 1;
	}
	return *at == '\0';
}

/* Copies "TYPE NAME[LENGTH];" or "__data_loc TYPE[] NAME;". */
static bool
copy_declaration(FILE *out, const char **from)
{
	static const char user[] = "__attribute__((user))";
	const size_t length = strcspn(*from, ";\n");
	char text[TRACEPOINT_DECLARATION_MAX + 1], *attribute;
	const char *at = text;
	bool dynamic, named = false;

	if ((*from)[length] != ';' || length >= sizeof(text))
		return false;
	*(char *)mempcpy(text, *from, length) = '\0';
	*from += length + 1;
	while ((attribute = strstr(text, user)) != NULL)
		memset(attribute, ' ', strlen(user));
	/* libtraceevent gives these words meanings of its own. */
	if (strstr(text, "__attribute__") != NULL ||
	    strstr(text, "_PR_FMT") != NULL)
		return false;
	dynamic = skip_text(&at, "__data_loc ") || skip_text(&at, "__rel_loc ");
	if (!skip_word(&at))
		return false;
	while (*at == ' ' || *at == '*') {
		at += strspn(at, " *");
		named = skip_word(&at);
	}
	if (dynamic && skip_text(&at, "[] "))
		named = skip_word(&at);
	if (!named || (dynamic && *at != '\0'))
		return false;
	(void)fwrite(text, 1, (size_t)(at - text), out);
	return copy_lengths(out, at) && fputc(';', out) != EOF;
}

/* Copies the lines of fields up to an empty line, or to the end. */
static bool
copy_fields(FILE *out, const char **at)
{
	for (size_t n = 0; skip_text(at, "\tfield:"); n++) {
		(void)fputs("\tfield:", out);
		if (n == TRACEPOINT_FIELDS_MAX || !copy_declaration(out, at) ||
		    !copy_number(out, at, "\toffset:") ||
		    !copy_number(out, at, "\tsize:") ||
		    !copy_number(out, at, "\tsigned:") || !skip_text(at, "\n"))
			return false;
		(void)fputc('\n', out);
	}
	(void)fputc('\n', out);
	return skip_text(at, "\n") || **at == '\0';
}

/*
 * libtraceevent trusts the kernel: it recurses without limit, and evaluates
 * what it finds. So it is given only the fields, in their plainest form.
 */
static bool
copy_checked(FILE *out, const char *format)
{
	const char *at = strstr(format, "\nformat:\n");

	if (at == NULL || strlen(format) > TRACEPOINT_FORMAT_MAX)
		return false;
	at += strlen("\nformat:\n");
	(void)fputs("name: checked\nID: 1\nformat:\n", out);
	/* The common fields come first, and then the tracepoint's own. */
	for (int part = 0; part < 2; part++)
		if (!copy_fields(out, &at))
			return false;
	return fputs("print fmt: \"\"\n", out) != EOF;
}

static bool
is_number_size(uint32_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool
is_identifier(const char *name)
{
	return name != NULL && name[0] != '\0' &&
	    name[strspn(name, TRACEPOINT_WORD_CHARACTERS)] == '\0';
}

/* Each argument of a system call fills a long, whose upper half may be junk. */
static bool
is_widened_int(const struct tep_format_field *field)
{
	static const char *const types[] = { "int", "const int", "pid_t",
		"clockid_t", "const clockid_t" };

	for (size_t i = 0; field->size == 8 && i < nitems(types); i++)
		if (strcmp(field->type, types[i]) == 0)
			return (field->flags & TEP_FIELD_IS_ARRAY) == 0;
	return false;
}

static struct tracepoint_field
convert_field(const struct tep_format_field *from, bool big_endian)
{
	const bool dynamic = (from->flags & TEP_FIELD_IS_DYNAMIC) != 0;
	const bool pointer = (from->flags & TEP_FIELD_IS_POINTER) != 0;
	struct tracepoint_field field = { .kind = TRACEPOINT_ARRAY,
		.offset = (uint32_t)from->offset,
		.size = (uint32_t)from->size,
		.item_size = 1,
		.big_endian = big_endian };

	if (is_widened_int(from)) {
		field.kind = TRACEPOINT_NUMBER;
		field.offset += big_endian ? 4 : 0;
		field.size = field.item_size = 4;
		field.is_signed = true;
		return field;
	}
	if (dynamic)
		field.location = (from->flags & TEP_FIELD_IS_RELATIVE) != 0 ?
		    TRACEPOINT_REL_LOC :
		    TRACEPOINT_DATA_LOC;
	if (!dynamic && (from->flags & TEP_FIELD_IS_ARRAY) == 0) {
		if (!is_number_size(field.size))
			return field;
		field.kind = pointer ? TRACEPOINT_ADDRESS : TRACEPOINT_NUMBER;
		field.item_size = field.size;
	} else if (!pointer && strstr(from->type, "char") != NULL &&
	    strstr(from->type, "signed") == NULL) {
		field.kind = TRACEPOINT_STRING;
		return field;
	} else if (!dynamic && from->arraylen > 0 &&
	    is_number_size(field.size / from->arraylen)) {
		field.item_size = field.size / from->arraylen;
	} else {
		return field;
	}
	field.is_signed = !pointer && (from->flags & TEP_FIELD_IS_SIGNED) != 0;
	return field;
}

static int
convert(const struct tep_event *event, bool big_endian,
    struct tracepoint_format **result)
{
	struct tracepoint_format *format;
	size_t n = 0;

	for (const struct tep_format_field *f = event->format.fields; f != NULL;
	     f = f->next, n++)
		if (!is_identifier(f->name) || f->type == NULL)
			return 0;
	format = calloc(1, sizeof(*format) + n * sizeof(*format->fields));
	if (format == NULL)
		return failure_no_memory();
	for (const struct tep_format_field *f = event->format.fields; f != NULL;
	     f = f->next) {
		struct tracepoint_field *const field =
		    &format->fields[format->nfields++];

		*field = convert_field(f, big_endian);
		if ((field->name = strdup(f->name)) == NULL) {
			tracepoint_format_free(format);
			return failure_no_memory();
		}
	}
	*result = format;
	return 0;
}

static int
parse_checked(const char *text, size_t size, bool big_endian,
    struct tracepoint_format **format)
{
	struct tep_handle *tep;
	struct tep_event *event = NULL;
	int result = 0;

	(void)pthread_mutex_lock(&parser_lock);
	tep_set_loglevel(TEP_LOG_NONE);
	if ((tep = tep_alloc()) == NULL)
		result = failure_no_memory();
	else if (tep_parse_format(tep, &event, text, size, "checked") == 0)
		result = convert(event, big_endian, format);
	tep_free(tep);
	(void)pthread_mutex_unlock(&parser_lock);
	return result;
}

int
tracepoint_format_parse(
    const struct pmc_record_event *event, struct tracepoint_format **format)
{
	char *text = NULL;
	size_t size = 0;
	FILE *out;
	bool sound;
	int result = 0;

	*format = NULL;
	if (event->format == NULL)
		return 0;
	if ((out = open_memstream(&text, &size)) == NULL)
		return failure_no_memory();
	sound = copy_checked(out, event->format);
	if (fclose(out) != 0)
		result = failure_no_memory();
	else if (sound)
		result = parse_checked(text, size,
		    (event->flags & PMC_DECLARED_RAW_BIG_ENDIAN) != 0, format);
	free(text);
	if (result == 0 && *format == NULL)
		warning(
		    "the format of %.200s is damaged, or past the limit of %d fields or %d KiB; its fields are left out",
		    event->name, TRACEPOINT_FIELDS_MAX,
		    TRACEPOINT_FORMAT_MAX >> 10);
	return result;
}

void
tracepoint_format_free(struct tracepoint_format *format)
{
	for (size_t i = 0; format != NULL && i < format->nfields; i++) {
		free(format->fields[i].name);
		free(format->fields[i].names);
	}
	free(format);
}

const struct tracepoint_field *
tracepoint_field_find(const struct tracepoint_format *format, const char *name)
{
	for (size_t i = 0; format != NULL && i < format->nfields; i++)
		if (strcmp(format->fields[i].name, name) == 0)
			return &format->fields[i];
	return NULL;
}

static struct cursor
cursor_at(const struct tracepoint_field *field, const uint8_t *data,
    size_t size, uint64_t offset)
{
	struct cursor c = cursor_over(data, size);

	c.swap = field->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	cursor_skip(&c, offset);
	return c;
}

bool
tracepoint_field_value(const struct tracepoint_field *field,
    const struct pmc_record_sample *sample, struct tracepoint_value *value)
{
	struct cursor c;
	uint32_t size;

	if (field == NULL || sample->raw_size == 0)
		return false;
	c = cursor_at(field, sample->raw, sample->raw_size, field->offset);
	size = field->size;
	if (field->location != TRACEPOINT_IN_PLACE) {
		const uint32_t word = cursor_u32(&c);
		const size_t base =
		    field->location == TRACEPOINT_REL_LOC ? c.off : 0;

		if (c.failed)
			return false;
		c = cursor_at(field, sample->raw, sample->raw_size,
		    base + (word & UINT16_MAX));
		size = word >> 16;
	} else if (size == 0) {
		/* A flexible array runs to the end. */
		size = (uint32_t)cursor_left(&c);
	}
	if ((value->data = cursor_take(&c, size)) == NULL)
		return false;
	value->count = field->kind == TRACEPOINT_STRING ?
	    (uint32_t)strnlen((const char *)value->data, size) :
	    size / field->item_size;
	return true;
}

uint64_t
tracepoint_value_item(const struct tracepoint_field *field,
    struct tracepoint_value value, uint32_t i)
{
	const size_t size = field->item_size;
	const uint64_t sign = UINT64_C(1) << (size * 8 - 1);
	struct cursor c =
	    cursor_at(field, value.data, value.count * size, i * size);
	uint64_t item;

	if (size == 1)
		item = cursor_u8(&c);
	else if (size == 2)
		item = cursor_u16(&c);
	else
		item = size == 4 ? cursor_u32(&c) : cursor_u64(&c);
	return field->is_signed ? (item ^ sign) - sign : item;
}

bool
tracepoint_field_number(const struct tracepoint_field *field,
    const struct pmc_record_sample *sample, uint64_t *number)
{
	struct tracepoint_value value;

	if (!tracepoint_field_value(field, sample, &value) ||
	    (field->kind != TRACEPOINT_NUMBER &&
		field->kind != TRACEPOINT_ADDRESS))
		return false;
	*number = tracepoint_value_item(field, value, 0);
	return true;
}
