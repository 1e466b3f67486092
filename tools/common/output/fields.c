#include "common/output/fields.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/util/text.h"

static void
put_line(struct fields *f, fields_fn *put, const void *item)
{
	f->in_line = false;
	if (!f->csv)
		(void)fputc('{', f->out);
	put(f, item);
	(void)fputs(f->csv ? "\n" : "}\n", f->out);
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
	if (!f->csv && presence == FIELD_ABSENT)
		return false;
	if (f->in_line)
		(void)fputc(',', f->out);
	f->in_line = true;
	if (f->in_header)
		(void)fputs(name, f->out);
	else if (!f->csv)
		(void)fprintf(f->out, "\"%s\":%s", name,
		    presence == FIELD_NULL ? "null" : "");
	return !f->in_header && presence == FIELD_SET;
}

void
field_text(struct fields *fields, const char *name, const char *text)
{
	if (begin_field(fields, name, or_absent(text != NULL)))
		(fields->csv ? text_put_csv : text_put_json)(fields->out, text);
}

void
field_u64(struct fields *fields, const char *name, enum presence presence,
    uint64_t value)
{
	if (begin_field(fields, name, presence))
		(void)fprintf(fields->out, "%" PRIu64, value);
}

void
field_flag(
    struct fields *fields, const char *name, enum presence presence, bool value)
{
	if (begin_field(fields, name, presence))
		(void)fputs(value ? "true" : "false", fields->out);
}

/* pmcstat never sets LC_NUMERIC, so the point is always a point. */
void
field_real(struct fields *fields, const char *name, enum presence presence,
    double value)
{
	if (presence == FIELD_SET && !isfinite(value))
		presence = FIELD_NULL;
	if (begin_field(fields, name, presence))
		(void)fprintf(fields->out, "%.15g", value);
}
