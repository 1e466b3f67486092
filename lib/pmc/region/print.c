/* A table of regions, for people. It is the same in every locale. */
#include <errno.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/region/region.h"

enum { FIXED_COLUMNS = 3, CELL_MAX = 96, INDENT = 2 };

/* The table is gone through twice: to measure it, and to write it. */
struct region_printer {
	FILE *out; /* NULL while measuring */
	size_t widths[FIXED_COLUMNS + PMC_REGION_EVENTS_MAX];
	size_t column;
	bool estimates;
};

/* The length of a printable character of UTF-8, or 0. */
static size_t
printable(const unsigned char *at)
{
	size_t length;

	if (at[0] < 0x80)
		return at[0] >= ' ' && at[0] != 0x7f;
	if (at[0] < 0xc2 || at[0] > 0xf4 || (at[0] == 0xc2 && at[1] < 0xa0))
		return 0;
	length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
	for (size_t i = 1; i < length; i++)
		if ((at[i] & 0xc0) != 0x80)
			return 0;
	return length;
}

/* Writes text, unless `out' is NULL, with nothing a terminal would act on. */
static size_t
put_text(FILE *out, const char *text)
{
	size_t width = 0;

	for (const unsigned char *at = (const void *)text; *at != '\0';) {
		const size_t length = printable(at);

		if (out != NULL && length > 0)
			(void)fwrite(at, 1, length, out);
		else if (out != NULL)
			(void)fprintf(out, "\\x%02x", *at);
		width += length > 0 ? 1 : strlen("\\x00");
		at += max_u64(length, 1);
	}
	return width;
}

static void
pad(const struct region_printer *p, size_t n)
{
	(void)fprintf(p->out, "%*s", (int)n, "");
}

/* The first column is set to the left, and the rest to the right. */
static void
cell(struct region_printer *p, size_t indent, const char *text)
{
	const size_t width = indent + put_text(NULL, text);
	size_t *most = &p->widths[p->column];
	const bool first = p->column++ == 0;

	*most = max_u64(*most, width);
	if (p->out == NULL)
		return;
	pad(p, first ? indent : INDENT + *most - width);
	(void)put_text(p->out, text);
	pad(p, first ? *most - width : 0);
}

static void
end_line(struct region_printer *p)
{
	if (p->out != NULL)
		(void)fputc('\n', p->out);
	p->column = 0;
}

static bool
is_time(const struct pmc_event_info *event)
{
	return strcmp(event->unit, "ns") == 0;
}

static void
format_number(char *text, size_t size, uint64_t value, bool time)
{
	if (time)
		(void)snprintf(text, size, "%" PRIu64 ".%03" PRIu64,
		    value / NS_PER_MS, value % NS_PER_MS / NS_PER_US);
	else
		(void)snprintf(text, size, "%" PRIu64, value);
}

static void
reading_cell(
    struct region_printer *p, const struct pmc_reading *reading, bool time)
{
	char number[32], text[CELL_MAX];

	format_number(number, sizeof(number), reading->value, time);
	if (reading->status == PMC_STATUS_EXACT) {
		cell(p, 0, number);
	} else if (reading->flags & PMC_READING_OVERFLOW) {
		cell(p, 0, "overflow");
	} else if (reading->status == PMC_STATUS_SCALED) {
		(void)snprintf(text, sizeof(text), "~%s (%u%%)", number,
		    (unsigned)(100 * reading->share));
		cell(p, 0, text);
		p->estimates = true;
	} else {
		cell(p, 0, "not-counted");
	}
}

static int
put_row(void *printer, const struct pmc_region_row *row)
{
	char text[CELL_MAX];

	cell(printer, INDENT * row->depth, row->name);
	format_number(text, sizeof(text), row->calls, false);
	cell(printer, 0, text);
	format_number(text, sizeof(text), row->wall_ns, true);
	cell(printer, 0, row->calls > 0 ? text : "-");
	for (uint32_t i = 0; i < row->nevents; i++)
		reading_cell(
		    printer, row->readings[i], is_time(row->events[i]));
	end_line(printer);
	return 0;
}

static void
put_header(struct region_printer *p, const struct pmci_region_events *events)
{
	static const char scopes[][3] = { "", ":u", ":k" };
	char text[CELL_MAX];

	cell(p, 0, "region");
	cell(p, 0, "calls");
	cell(p, 0, "wall/ms");
	for (size_t i = 0; i < events->count; i++) {
		const struct pmc_event_info *event = &events->info[i];

		(void)snprintf(text, sizeof(text), "%.80s%s%s", event->name,
		    scopes[event->scope], is_time(event) ? "/ms" : "");
		cell(p, 0, text);
	}
	end_line(p);
}

static void
put_threads(struct region_printer *p, const struct pmci_region_table *table)
{
	put_header(p, table->events);
	(void)pmci_region_rows(table, 0, put_row, p);
	/* One thread's rows would only repeat the sums. */
	for (size_t i = 1; table->count > 2 && i < table->count; i++) {
		if (p->out != NULL) {
			(void)fprintf(
			    p->out, "\nthread %d (", table->threads[i].tid);
			(void)put_text(p->out, table->threads[i].name);
			(void)fputs(")\n", p->out);
		}
		(void)pmci_region_rows(table, i, put_row, p);
	}
}

static void
put_notes(const struct region_printer *p, const struct pmci_region_table *table)
{
	for (size_t i = 0; i < table->events->count; i++) {
		const struct pmc_event_info *event = &table->events->info[i];

		if (event->notice == NULL)
			continue;
		(void)fputs("# ", p->out);
		(void)put_text(p->out, event->name);
		(void)fputs(": ", p->out);
		(void)put_text(p->out, event->notice);
		(void)fputc('\n', p->out);
	}
	if (p->estimates)
		(void)fputs(
		    "# ~ is an estimate, from the share of the time in brackets\n",
		    p->out);
	if (table->missed > 0)
		(void)fprintf(p->out,
		    "# visits that could not be measured: %" PRIu64 "\n",
		    table->missed);
}

static int
print(const struct pmci_region_table *table, FILE *stream)
{
	struct region_printer printer = { 0 };

	put_threads(&printer, table);
	printer.out = stream;
	errno = EIO;
	flockfile(stream);
	put_threads(&printer, table);
	put_notes(&printer, table);
	funlockfile(stream);
	if (fflush(stream) != 0 || ferror(stream))
		return pmci_fail(errno, PMC_CAUSE_IO,
		    "cannot write the regions: %s", strerror(errno));
	return 0;
}

int
pmc_regions_print(struct pmc_regions *regions, FILE *stream)
{
	struct pmci_region_table table;
	int rc;

	if (stream == NULL)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "the stream is NULL");
	if ((rc = pmci_region_table_take(regions, &table)) == 0)
		rc = print(&table, stream);
	pmci_region_table_free(&table);
	return rc;
}
