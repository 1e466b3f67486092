#include "analysis/tracepoint/format_table.h"

#include "analysis/tracepoint/print_format.h"
#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/array.h"

static int
declare(struct format_table *t, const struct pmc_record *record)
{
	const struct pmc_record_event *event = &record->u.event;
	const char *text;
	uint64_t key;
	uint32_t at;

	if (t->count == FORMAT_TABLE_MAX ||
	    t->texts.bytes > FORMAT_TABLE_BYTES_MAX) {
		t->excess++;
		return 0;
	}
	if ((at = pmci_strings_index(&t->texts, event->format)) == TABLE_NONE)
		return failure_no_memory();
	text = t->texts.items[at];
	key = (uint64_t)(event->flags & PMC_DECLARED_RAW_BIG_ENDIAN) << 32 | at;
	if ((at = table_get(&t->by_text, key)) == TABLE_NONE) {
		at = (uint32_t)t->count;
		if (!ARRAY_RESERVE(t->items, t->capacity, t->count + 1) ||
		    tracepoint_format_parse(event, &t->items[t->count++]) < 0 ||
		    (t->items[at] != NULL &&
			print_format_apply(t->items[at], text) < 0) ||
		    !table_add(&t->by_text, key, at))
			return failure_no_memory();
	}
	return table_set(&t->by_event, record->event, at) ? 0 :
							    failure_no_memory();
}

int
format_table_apply(struct format_table *t, const struct pmc_record *record)
{
	if (record->type == PMC_RECORD_START)
		table_free(&t->by_event);
	if (record->type != PMC_RECORD_EVENT)
		return 0;
	table_remove(&t->by_event, record->event);
	return record->u.event.format != NULL ? declare(t, record) : 0;
}

const struct tracepoint_format *
format_table_find(const struct format_table *t, uint32_t event)
{
	const uint32_t at = table_get(&t->by_event, event);

	return at != TABLE_NONE ? t->items[at] : NULL;
}

void
format_table_warn_of_limit(struct format_table *t)
{
	limit_warn(&t->excess, "tracepoints lack their fields",
	    FORMAT_TABLE_MAX, "formats, or of 32 MiB of them");
}

void
format_table_free(struct format_table *t)
{
	for (size_t i = 0; i < t->count; i++)
		tracepoint_format_free(t->items[i]);
	free(t->items);
	pmci_strings_free(&t->texts);
	table_free(&t->by_text);
	table_free(&t->by_event);
}
