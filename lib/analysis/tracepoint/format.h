/*
 * A tracepoint's format, and the values that it lays out in a sample's raw
 * data. Neither the format nor the data is trusted.
 */
#ifndef ANALYSIS_TRACEPOINT_FORMAT_H
#define ANALYSIS_TRACEPOINT_FORMAT_H

#include <libpmc/record.h>
#include <stdbool.h>

#define TRACEPOINT_WORD_CHARACTERS \
	"0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
	TRACEPOINT_FORMAT_MAX = 64 << 10, /* bytes */
	TRACEPOINT_FIELDS_MAX = 256,
	TRACEPOINT_DECLARATION_MAX = 255 /* bytes of a field's type and name */
};

enum tracepoint_kind {
	TRACEPOINT_NUMBER,
	TRACEPOINT_ADDRESS,
	TRACEPOINT_STRING,
	TRACEPOINT_ARRAY /* of numbers; of bytes, if its type is not known */
};

/* Where a field's value is. The last two store its offset and size. */
enum tracepoint_location {
	TRACEPOINT_IN_PLACE,
	TRACEPOINT_DATA_LOC,
	TRACEPOINT_REL_LOC
};

struct tracepoint_field {
	char *name; /* a C identifier */
	enum tracepoint_kind kind;
	enum tracepoint_location location;
	uint32_t offset, size;
	uint32_t item_size; /* 1, 2, 4 or 8 */
	bool is_signed, big_endian;
	/* How to show a number; see print_format.h. */
	bool hex;
	struct tracepoint_names *names; /* or NULL */
};

/* The tracepoint's own fields, without those common to all. */
struct tracepoint_format {
	size_t nfields;
	struct tracepoint_field fields[];
};

/*
 * Sets *format, to NULL if the event has none; or a damaged one, which costs a
 * warning. Fails only for lack of memory.
 */
int tracepoint_format_parse(
    const struct pmc_record_event *event, struct tracepoint_format **format);
void tracepoint_format_free(struct tracepoint_format *format);

/* NULL if there is no such field, or no format. It lasts as the format does. */
const struct tracepoint_field *tracepoint_field_find(
    const struct tracepoint_format *format, const char *name);

/* A field's items in one sample. A string ends before its NUL, if it has one.
 */
struct tracepoint_value {
	const uint8_t *data;
	uint32_t count;
};

/* False if the field is NULL, or lies outside the sample's raw data. */
bool tracepoint_field_value(const struct tracepoint_field *field,
    const struct pmc_record_sample *sample, struct tracepoint_value *value);
/* Item i of a value, sign-extended if the field is signed. */
uint64_t tracepoint_value_item(const struct tracepoint_field *field,
    struct tracepoint_value value, uint32_t i);
/* Both at once, for a number or an address. False for any other field. */
bool tracepoint_field_number(const struct tracepoint_field *field,
    const struct pmc_record_sample *sample, uint64_t *number);

#endif
