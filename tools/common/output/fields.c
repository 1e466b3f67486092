#include "common/output/fields.h"

#include <math.h>

#include "analysis/util/json.h"
#include "analysis/util/text.h"

static void
put_line(struct fields *f, fields_fn *put, const void *item)
{
	struct writer out;
	struct json json = { .out = &out };

	writer_start(&out, f->out);
	f->json = &json;
	f->in_line = false;
	if (!f->csv)
		json_open(&json, '{');
	put(f, item);
	if (!f->csv)
		json_close(&json, '}');
	put_char(&out, '\n');
	(void)writer_flush(&out);
	f->json = NULL;
}

void
fields_line(struct fields *fields, fields_fn *put, const void *item)
{
	if (fields->csv && !fields->has_header) {
		fields->has_header = fields->in_header = true;
		put_line(fields, put, item);
		fields->in_header = false;
	}
	put_line(fields, put, item);
}

/* Writes all of a field but its value, and says whether one is to follow. */
static bool
begin_field(struct fields *f, const char *name, enum presence presence)
{
	if (!f->csv) {
		if (presence != FIELD_ABSENT)
			(void)json_key(f->json, name);
		if (presence == FIELD_NULL)
			json_none(f->json);
		return presence == FIELD_SET;
	}
	if (f->in_line)
		put_char(f->json->out, ',');
	f->in_line = true;
	if (f->in_header)
		put_string(f->json->out, name);
	/* CSV spells numbers and flags as JSON does, but the commas are ours.
	 */
	f->json->after_value = false;
	return !f->in_header && presence == FIELD_SET;
}

void
field_text(struct fields *fields, const char *name, const char *text)
{
	if (!begin_field(fields, name, or_absent(text != NULL)))
		return;
	if (fields->csv)
		text_put_csv(writer_flush(fields->json->out), text);
	else
		json_text(fields->json, text);
}

void
field_u64(struct fields *fields, const char *name, enum presence presence,
    uint64_t value)
{
	if (begin_field(fields, name, presence))
		json_u64(fields->json, value);
}

void
field_flag(
    struct fields *fields, const char *name, enum presence presence, bool value)
{
	if (begin_field(fields, name, presence))
		json_bool(fields->json, value);
}

void
field_real(struct fields *fields, const char *name, enum presence presence,
    double value)
{
	if (presence == FIELD_SET && !isfinite(value))
		presence = FIELD_NULL;
	if (begin_field(fields, name, presence))
		json_double(fields->json, value);
}
