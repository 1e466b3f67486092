#include "analysis/tracepoint/fields.h"

#include <inttypes.h>

#include "analysis/tracepoint/print_format.h"
#include "analysis/util/text.h"

/* A location word gives a size in 16 bits, and no record is longer. */
enum { STRING_MAX = UINT16_MAX };

static const char *
terminate(struct tracepoint_value value, char text[STRING_MAX + 1])
{
	*(char *)mempcpy(text, value.data, min_u64(value.count, STRING_MAX)) =
	    '\0';
	return text;
}

static bool
is_negative(const struct tracepoint_field *field, uint64_t item)
{
	return field->is_signed && item > INT64_MAX;
}

static void
put_number(
    struct writer *out, const struct tracepoint_field *field, uint64_t item)
{
	if (is_negative(field, item)) {
		put_char(out, '-');
		put_decimal(out, -item);
	} else if (field->kind == TRACEPOINT_ADDRESS || field->hex) {
		put_hex(out, item);
	} else {
		put_decimal(out, item);
	}
}

static void
put_named_number(
    struct writer *out, const struct tracepoint_field *field, uint64_t item)
{
	char name[TRACEPOINT_NAMES_TEXT_MAX];

	put_number(out, field, item);
	if (!print_format_name(field, item, name))
		return;
	put_char(out, '(');
	if (text_is_plain(name, NULL))
		put_string(out, name);
	else
		text_put(writer_flush(out), name, NULL);
	put_char(out, ')');
}

/* In quotes, unless it is one word. */
static void
put_word(struct writer *out, struct tracepoint_value value)
{
	char text[STRING_MAX + 1];

	if (text_is_plain(terminate(value, text), " \"") && value.count > 0) {
		put_string(out, text);
		return;
	}
	put_char(out, '"');
	text_put(writer_flush(out), text, "\"");
	put_char(out, '"');
}

static void
put_text_value(struct writer *out, const struct tracepoint_field *field,
    struct tracepoint_value value)
{
	if (field->kind == TRACEPOINT_STRING) {
		put_word(out, value);
	} else if (field->kind != TRACEPOINT_ARRAY) {
		put_named_number(
		    out, field, tracepoint_value_item(field, value, 0));
	} else {
		put_char(out, '[');
		for (uint32_t i = 0; i < value.count; i++) {
			if (i > 0)
				put_char(out, ',');
			put_number(
			    out, field, tracepoint_value_item(field, value, i));
		}
		put_char(out, ']');
	}
}

void
tracepoint_put_text(struct writer *out, const struct tracepoint_format *format,
    const struct pmc_record_sample *sample)
{
	for (size_t i = 0; i < format->nfields; i++) {
		const struct tracepoint_field *field = &format->fields[i];
		struct tracepoint_value value;

		put_char(out, ' ');
		put_string(out, field->name);
		put_char(out, '=');
		if (tracepoint_field_value(field, sample, &value))
			put_text_value(out, field, value);
		else
			put_char(out, '?');
	}
}

static void
put_json_number(
    struct json *json, const struct tracepoint_field *field, uint64_t item)
{
	char address[sizeof("0x") + 16];

	if (is_negative(field, item)) {
		json_i64(json, (int64_t)item);
	} else if (field->kind == TRACEPOINT_ADDRESS) {
		(void)snprintf(address, sizeof(address), "0x%" PRIx64, item);
		json_text(json, address);
	} else {
		json_u64(json, item);
	}
}

static void
put_json_value(struct json *json, const struct tracepoint_field *field,
    struct tracepoint_value value)
{
	char text[STRING_MAX + 1];

	if (field->kind == TRACEPOINT_STRING) {
		json_text(json, terminate(value, text));
	} else if (field->kind != TRACEPOINT_ARRAY) {
		put_json_number(
		    json, field, tracepoint_value_item(field, value, 0));
	} else {
		json_open(json, '[');
		for (uint32_t i = 0; i < value.count; i++)
			put_json_number(json, field,
			    tracepoint_value_item(field, value, i));
		json_close(json, ']');
	}
}

static void
put_json_values(struct json *json, const struct tracepoint_format *format,
    const struct pmc_record_sample *sample)
{
	json_open(json, '{');
	for (size_t i = 0; i < format->nfields; i++) {
		const struct tracepoint_field *field = &format->fields[i];
		struct tracepoint_value value;

		(void)json_key(json, field->name);
		if (tracepoint_field_value(field, sample, &value))
			put_json_value(json, field, value);
		else
			json_none(json);
	}
	json_close(json, '}');
}

static void
put_json_names(struct json *json, const struct tracepoint_format *format,
    const struct pmc_record_sample *sample)
{
	char name[TRACEPOINT_NAMES_TEXT_MAX];
	size_t count = 0;

	for (size_t i = 0; i < format->nfields; i++) {
		const struct tracepoint_field *field = &format->fields[i];
		uint64_t number;

		if (field->names == NULL ||
		    !tracepoint_field_number(field, sample, &number) ||
		    !print_format_name(field, number, name))
			continue;
		if (count++ == 0)
			json_open(json_key(json, "value_names"), '{');
		json_text(json_key(json, field->name), name);
	}
	if (count > 0)
		json_close(json, '}');
}

void
tracepoint_put_json(struct json *json, const struct tracepoint_format *format,
    const struct pmc_record_sample *sample)
{
	put_json_values(json_key(json, "fields"), format, sample);
	put_json_names(json, format, sample);
}
