#include "pmc/region/json_lines.h"

#include <inttypes.h>

#include "base/macros.h"
#include "pmc/region/printable.h"

struct region_json {
	FILE *out;
	const char *path[PMC_REGION_DEPTH_MAX]; /* the table owns the names */
};

/* A byte that is no part of a character is spelt \xNN, as in the table. */
static void
put_string(FILE *out, const char *text)
{
	(void)fputc('"', out);
	for (const unsigned char *at = (const void *)text; *at != '\0';) {
		const size_t length = pmci_printable(at);

		if (*at < ' ' || *at == 0x7f || strchr("\"\\<", *at) != NULL)
			(void)fprintf(out, "\\u%04x", *at);
		else if (length == 0)
			(void)fprintf(out, "\\\\x%02x", *at);
		else
			(void)fwrite(at, 1, length, out);
		at += max_u64(length, 1);
	}
	(void)fputc('"', out);
}

static void
put_text_member(FILE *out, const char *name, const char *text)
{
	if (text == NULL)
		return;
	(void)fprintf(out, ",\"%s\":", name);
	put_string(out, text);
}

static void
put_number_member(FILE *out, const char *name, bool known, uint64_t value)
{
	if (known)
		(void)fprintf(out, ",\"%s\":%" PRIu64, name, value);
	else
		(void)fprintf(out, ",\"%s\":null", name);
}

static void
put_event(
    FILE *out, const struct pmc_event_info *event, const struct pmc_reading *r)
{
	static const char *const scopes[] = { "all", "user", "kernel" };
	const bool overflow = (r->flags & PMC_READING_OVERFLOW) != 0;
	const bool counted = r->status <= PMC_STATUS_SCALED;
	const char *status = r->status == PMC_STATUS_EXACT ? "exact" : "scaled";

	if (overflow || !counted)
		status = overflow ? "overflow" : "not-counted";
	(void)fputs("{\"event\":", out);
	put_string(out, event->name);
	put_text_member(out, "scope", scopes[event->scope]);
	put_text_member(
	    out, "unit", event->unit[0] != '\0' ? event->unit : NULL);
	put_text_member(out, "status", status);
	put_number_member(out, "raw", true, r->raw);
	put_number_member(out, "value", counted && !overflow, r->value);
	put_number_member(out, "enabled_ns", true, r->enabled_ns);
	put_number_member(out, "running_ns", true, r->running_ns);
	put_text_member(out, "notice", event->notice);
	(void)fputc('}', out);
}

static int
put_line(void *arg, const struct pmc_region_row *row)
{
	struct region_json *const json = arg;
	const bool thread = row->tid != PMC_REGION_ALL_THREADS;
	FILE *const out = json->out;

	json->path[row->depth] = row->name;
	(void)fputs("{\"type\":\"region\"", out);
	put_text_member(out, "name", row->name);
	for (uint32_t i = 0; i <= row->depth; i++) {
		(void)fputs(i == 0 ? ",\"path\":[" : ",", out);
		put_string(out, json->path[i]);
	}
	(void)fputc(']', out);
	put_number_member(out, "tid", thread, (uint64_t)row->tid);
	put_text_member(out, "thread", thread ? row->thread_name : NULL);
	put_number_member(out, "calls", true, row->calls);
	put_number_member(out, "wall_ns", true, row->wall_ns);
	put_number_member(out, "min_ns", row->calls > 0, row->min_ns);
	put_number_member(out, "median_ns", row->calls > 0, row->median_ns);
	put_number_member(out, "p99_ns", row->calls > 0, row->p99_ns);
	put_number_member(out, "max_ns", row->calls > 0, row->max_ns);
	(void)fputs(",\"events\":[", out);
	for (uint32_t i = 0; i < row->nevents; i++) {
		(void)fputs(i > 0 ? "," : "", out);
		put_event(out, row->events[i], row->readings[i]);
	}
	(void)fputs("]}\n", out);
	return 0;
}

void
pmci_region_put_json(const struct pmci_region_table *table, FILE *out)
{
	struct region_json json = { .out = out };

	for (size_t i = 0; i < table->count; i++)
		(void)pmci_region_rows(table, i, put_line, &json);
	(void)fprintf(out, "{\"type\":\"quality\",\"missed\":%" PRIu64 "}\n",
	    table->missed);
}
