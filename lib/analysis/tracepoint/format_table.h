/* The formats of the events that a record stream has declared. */
#ifndef ANALYSIS_TRACEPOINT_FORMAT_TABLE_H
#define ANALYSIS_TRACEPOINT_FORMAT_TABLE_H

#include "analysis/tracepoint/format.h"
#include "base/strings.h"

enum { FORMAT_TABLE_MAX = 16384, FORMAT_TABLE_BYTES_MAX = 32 << 20 };

/* A zeroed struct is empty. Each distinct format is parsed once. */
struct format_table {
	struct tracepoint_format **items; /* NULL for a damaged one */
	size_t count, capacity;
	struct string_set texts;
	struct table by_text, by_event;
	uint64_t excess; /* events past the limits */
};

/* Follows START and EVENT. */
int format_table_apply(
    struct format_table *table, const struct pmc_record *record);
/* The format of the event that now has that key, or NULL. It lasts. */
const struct tracepoint_format *format_table_find(
    const struct format_table *table, uint32_t event);
void format_table_warn_of_limit(struct format_table *table);
void format_table_free(struct format_table *table);

#endif
