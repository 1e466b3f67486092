/* A table of regions, for people. It is the same in every locale. */
#include <errno.h>
#include <inttypes.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/region/json_lines.h"
#include "pmc/region/printable.h"

enum { FIXED_COLUMNS = 7, CELL_MAX = 96, INDENT = 2 };

/* The table is gone through twice: to measure it, and to write it. */
struct region_printer {
	FILE *out; /* NULL while measuring */
	size_t widths[FIXED_COLUMNS + PMC_REGION_EVENTS_MAX];
	size_t column;
	bool estimates;
	bool visits; /* with the times of single visits */
};

/* Writes text, unless `out' is NULL, with nothing a terminal would act on. */
static size_t
put_text(FILE *out, const char *text)
{
	size_t width = 0;

	for (const unsigned char *at = (const void *)text; *at != '\0';) {
		const size_t length = pmci_printable(at);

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

static void
put_visits(struct region_printer *p, const struct pmc_region_row *row)
{
	const uint64_t times[] = { row->min_ns, row->median_ns, row->p99_ns,
		row->max_ns };
	char text[CELL_MAX];

	for (size_t i = 0; p->visits && i < nitems(times); i++) {
		(void)snprintf(text, sizeof(text), "%" PRIu64 ".%03" PRIu64,
		    times[i] / NS_PER_US, times[i] % NS_PER_US);
		cell(p, 0, row->calls > 0 ? text : "-");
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
	put_visits(printer, row);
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
	static const char *const visits[] = { "min/us", "median/us", "p99/us",
		"max/us" };
	char text[CELL_MAX];

	cell(p, 0, "region");
	cell(p, 0, "calls");
	cell(p, 0, "wall/ms");
	for (size_t i = 0; p->visits && i < nitems(visits); i++)
		cell(p, 0, visits[i]);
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
	if (p->visits)
		(void)fputs(
		    "# median and p99 are right to within 1.6%\n", p->out);
	if (p->estimates)
		(void)fputs(
		    "# ~ is an estimate, from the share of the time in brackets\n",
		    p->out);
	if (table->missed > 0)
		(void)fprintf(p->out,
		    "# visits that could not be measured: %" PRIu64 "\n",
		    table->missed);
}

static void
put_table(const struct pmci_region_table *table, FILE *stream, bool visits)
{
	struct region_printer printer = { .visits = visits };

	put_threads(&printer, table);
	printer.out = stream;
	put_threads(&printer, table);
	put_notes(&printer, table);
}

static int
print(const struct pmci_region_table *table, FILE *stream, int format,
    bool visits)
{
	errno = EIO;
	flockfile(stream);
	if (format == PMC_REGIONS_JSON)
		pmci_region_put_json(table, stream);
	else
		put_table(table, stream, visits);
	funlockfile(stream);
	if (fflush(stream) != 0 || ferror(stream))
		return pmci_fail(errno, PMC_CAUSE_IO,
		    "cannot write the regions: %s", strerror(errno));
	return 0;
}

static int
take_and_print(
    struct pmc_regions *regions, FILE *stream, int format, bool visits)
{
	struct pmci_region_table table;
	int rc;

	if (stream == NULL)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "the stream is NULL");
	if ((rc = pmci_region_table_take(regions, &table)) == 0)
		rc = print(&table, stream, format, visits);
	pmci_region_table_free(&table);
	return rc;
}

int
pmc_regions_print(struct pmc_regions *regions, FILE *stream)
{
	return take_and_print(regions, stream, PMC_REGIONS_TABLE, false);
}

int
pmc_regions_write(struct pmc_regions *regions, FILE *stream, int format)
{
	if (format != PMC_REGIONS_TABLE && format != PMC_REGIONS_JSON)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "the format %d is neither PMC_REGIONS_TABLE nor PMC_REGIONS_JSON",
		    format);
	return take_and_print(regions, stream, format, true);
}
