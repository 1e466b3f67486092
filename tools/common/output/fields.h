/* Lines of named fields for programs: JSON objects, or CSV with a header. */
#ifndef TOOLS_OUTPUT_FIELDS_H
#define TOOLS_OUTPUT_FIELDS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct fields {
	FILE *out;
	bool csv;
	bool has_header, in_header, in_line;
	struct json *json; /* while a line is being written */
};

/* Puts the same fields in the same order, whatever the item. */
typedef void fields_fn(struct fields *fields, const void *item);

/* Writes the item's line, after the CSV header if that is still due. */
void fields_line(struct fields *fields, fields_fn *put, const void *item);

/* In CSV, both of the last two are an empty cell. */
enum presence { FIELD_SET, FIELD_NULL, FIELD_ABSENT };

static inline enum presence
or_null(bool set)
{
	return set ? FIELD_SET : FIELD_NULL;
}

static inline enum presence
or_absent(bool set)
{
	return set ? FIELD_SET : FIELD_ABSENT;
}

/* NULL is absent. */
void field_text(struct fields *fields, const char *name, const char *text);
void field_u64(struct fields *fields, const char *name, enum presence presence,
    uint64_t value);
void field_flag(struct fields *fields, const char *name, enum presence presence,
    bool value);
/* What is not finite is null. */
void field_real(struct fields *fields, const char *name, enum presence presence,
    double value);

#endif
