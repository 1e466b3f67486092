#include "analysis/util/json.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/util/text.h"

/* Writes what goes before a value, and returns where to write the value. */
static inline struct writer *
begin_value(struct json *json)
{
	if (json->after_value)
		put_char(json->out, ',');
	if (json->after_value && json->new_line)
		put_char(json->out, '\n');
	json->after_value = true;
	json->new_line = false;
	return json->out;
}

void
json_open(struct json *json, char bracket)
{
	put_char(begin_value(json), bracket);
	json->after_value = false;
}

void
json_close(struct json *json, char bracket)
{
	put_char(json->out, bracket);
	json->after_value = true;
}

static void
put_quoted(struct writer *out, const char *text)
{
	put_char(out, '"');
	put_string(out, text);
	put_char(out, '"');
}

struct json *
json_key(struct json *json, const char *name)
{
	put_quoted(begin_value(json), name);
	put_char(json->out, ':');
	json->after_value = false;
	return json;
}

void
json_new_line(struct json *json)
{
	json->new_line = true;
}

void
json_text(struct json *json, const char *text)
{
	struct writer *out = begin_value(json);

	if (text != NULL && text_is_plain(text, TEXT_JSON_SPECIAL))
		put_quoted(out, text);
	else
		text_put_json(writer_flush(out), text);
}

void
json_u64(struct json *json, uint64_t value)
{
	put_decimal(begin_value(json), value);
}

void
json_u64_if(struct json *json, bool known, uint64_t value)
{
	if (known)
		json_u64(json, value);
	else
		json_none(json);
}

void
json_i64(struct json *json, int64_t value)
{
	put_format(begin_value(json), "%" PRId64, value);
}

void
json_double(struct json *json, double value)
{
	if (isfinite(value))
		put_format(begin_value(json), "%.15g", value);
	else
		json_none(json);
}

void
json_bool(struct json *json, bool value)
{
	put_string(begin_value(json), value ? "true" : "false");
}

void
json_none(struct json *json)
{
	put_string(begin_value(json), "null");
}

struct writer *
json_raw(struct json *json)
{
	return begin_value(json);
}

void
json_address(struct json *json, uint64_t address)
{
	if (address != 0)
		put_format(json_raw(json), "\"0x%" PRIx64 "\"", address);
	else
		json_none(json);
}
