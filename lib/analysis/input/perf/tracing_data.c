#include "analysis/input/perf/tracing_data.h"

#include <limits.h>
#include <stdio.h>

#include "analysis/tracepoint/format.h"
#include "analysis/util/failure.h"
#include "base/array.h"

struct traced_event {
	const char *name, *format;
};

static int
add_format(struct tracing_data *d, const char *group, struct cursor file)
{
	static const char name_key[] = "name: ", id_key[] = "\nID: ";
	char name[2 * NAME_MAX + 2];
	const char *text, *own, *id;

	if (file.failed || file.size > TRACEPOINT_FORMAT_MAX ||
	    d->count == PERFDATA_EVENTS_MAX ||
	    d->texts.bytes > PERFDATA_SECTION_MAX)
		return 0;
	text = pmci_arena_copy(&d->texts, (const char *)file.base, file.size);
	if (text == NULL)
		return failure_no_memory();
	if (strncmp(text, name_key, strlen(name_key)) != 0 ||
	    (id = strstr(text, id_key)) == NULL)
		return 0;
	own = text + strlen(name_key);
	(void)snprintf(name, sizeof(name), "%.255s:%.*s", group,
	    (int)min_u64(strcspn(own, "\n"), NAME_MAX), own);
	if (!ARRAY_RESERVE(d->events, d->capacity, d->count + 1) ||
	    (own = pmci_arena_copy(&d->texts, name, strlen(name))) == NULL ||
	    !table_set(&d->by_id, strtoull(id + strlen(id_key), NULL, 10),
		(uint32_t)d->count))
		return failure_no_memory();
	d->events[d->count++] = (struct traced_event) { own, text };
	return 0;
}

static int
read_group(struct tracing_data *d, const char *group, struct cursor *c)
{
	for (uint32_t n = cursor_u32(c); n > 0 && !c->failed; n--)
		if (add_format(d, group, cursor_part(c, cursor_u64(c))) < 0)
			return -1;
	return 0;
}

int
tracing_data_read(struct tracing_data *d, struct cursor *c)
{
	static const char magic[10] = "\x17\x08\x44tracing";
	char start[sizeof(magic)];

	if (c->base == NULL)
		return 0;
	cursor_copy(c, start, sizeof(start));
	c->failed |= memcmp(start, magic, sizeof(magic)) != 0;
	(void)cursor_name(c); /* the version */
	d->big_endian = cursor_u8(c) != 0;
	c->swap = d->big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	cursor_skip(c, 1 + sizeof(uint32_t)); /* sizes of a long and a page */
	/* header_page and header_event describe ftrace's own ring. */
	for (int i = 0; i < 2; i++) {
		(void)cursor_name(c);
		cursor_skip(c, cursor_u64(c));
	}
	if (read_group(d, "ftrace", c) < 0)
		return -1;
	for (uint32_t n = cursor_u32(c); n > 0 && !c->failed; n--)
		if (read_group(d, cursor_name(c), c) < 0)
			return -1;
	return 0;
}

void
tracing_data_describe(const struct tracing_data *d, const struct attr *attr,
    struct pmc_record_event *event)
{
	const uint32_t at = table_get(&d->by_id, attr->config);

	if (at == TABLE_NONE)
		return;
	if (attr->name == NULL)
		event->name = d->events[at].name;
	event->format = d->events[at].format;
	if (d->big_endian)
		event->flags |= PMC_DECLARED_RAW_BIG_ENDIAN;
}

void
tracing_data_free(struct tracing_data *d)
{
	free(d->events);
	table_free(&d->by_id);
	pmci_arena_free(&d->texts);
}
