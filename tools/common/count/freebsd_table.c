#include "common/count/freebsd_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"

enum {
	ROWS_OFF_TERMINAL = 256,
	MARKER_WIDTH = 14, /* with a blank before it */
	LABEL_MAX = 256
};

struct column {
	char label[LABEL_MAX];
	int width;
	bool share; /* a res% column follows it */
};

/* Up to the first comma or blank, but for those in pmu/a=1,b=2/. */
static int
label_length(const char *name)
{
	const char *slash = strrchr(name, '/');
	const size_t from = slash != NULL ? (size_t)(slash - name) : 0;

	return (int)(from + strcspn(name + from, ", \t"));
}

static int
make_column(struct column *column, const struct count *count)
{
	const char *name = count_name(count);
	const uint64_t digits = (uint64_t)(count->info.width / 3.32193) + 1;
	char label[LABEL_MAX], *clean;

	if (count->cpu >= 0)
		(void)snprintf(label, sizeof(label), "s/%02d/%.*s", count->cpu,
		    label_length(name), name);
	else
		(void)snprintf(
		    label, sizeof(label), "p/%.*s", label_length(name), name);
	if ((clean = text_clean(label, " ")) == NULL)
		return failure_no_memory();
	(void)snprintf(column->label, sizeof(column->label), "%s", clean);
	free(clean);
	column->width =
	    (int)max_u64(max_u64(strlen(column->label), digits), MARKER_WIDTH);
	return 0;
}

static bool
ends_group(const struct count_list *list, size_t i)
{
	return i + 1 == list->count ||
	    list->items[i + 1].request->role != GROUP_MEMBER;
}

/* res% has no blank after it, so the next label must not fill its column. */
static void
add_share(struct column *columns, size_t count, size_t i)
{
	struct column *next = &columns[i + 1];

	columns[i].share = true;
	if (i + 1 < count && (size_t)next->width == strlen(next->label))
		next->width++;
}

static int
make_columns(struct count_table *table, const struct count_list *list)
{
	table->columns = calloc(list->count, sizeof(*table->columns));
	if (table->columns == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < list->count; i++)
		if (make_column(&table->columns[i], &list->items[i]) < 0)
			return -1;
	for (size_t i = 0; i < list->count; i++)
		if (ends_group(list, i) &&
		    list->items[i].request->role != GROUP_ALONE)
			add_share(table->columns, list->count, i);
	return 0;
}

static unsigned
rows_per_header(FILE *out)
{
	struct winsize size;

	if (ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_row > 1)
		return size.ws_row - 1U;
	return ROWS_OFF_TERMINAL;
}

static void
print_header(const struct column *columns, size_t count, FILE *out)
{
	(void)fputs("# ", out);
	for (const struct column *c = columns; c < columns + count; c++)
		(void)fprintf(out, "%*s %s", c->width, c->label,
		    c->share ? "    res%" : "");
	(void)fputc('\n', out);
}

static void
print_cell(FILE *out, int width, const struct count *count)
{
	const char *marker = NULL;

	if (count->reading.status == PMC_STATUS_UNAVAILABLE)
		marker = "<unavailable>";
	else if (count_status(count) == COUNT_OVERFLOW)
		marker = "<overflow>";
	else if (count->request->role != GROUP_ALONE &&
	    count->reading.enabled_ns == 0 && count->reading.raw == 0)
		marker = "<not enabled>";
	else if (!count_has_value(count))
		marker = "<not counted>";
	if (marker != NULL)
		(void)fprintf(out, "%*s ", width, marker);
	else
		(void)fprintf(
		    out, "%*" PRIu64 " ", width, count->reading.value);
}

/* Below 100 whenever the value is an estimate, however close it came. */
static double
percent_measured(const struct count *count)
{
	const struct pmc_reading *const reading = &count->reading;

	if (count_is_estimate(count) || count_status(count) == COUNT_OVERFLOW)
		return fmin(100 * reading->share, 99.9);
	return reading->status == PMC_STATUS_NOT_COUNTED &&
		reading->enabled_ns > 0 ?
	    0 :
	    100;
}

int
table_print_row(
    struct count_table *table, FILE *out, const struct count_list *row)
{
	double least = 100;

	/* A CPU that comes online brings new columns, and so a new header. */
	if (table->ncolumns != row->count)
		table_close(table);
	table->ncolumns = row->count;
	if (table->columns == NULL && make_columns(table, row) < 0)
		return -1;
	/* An event alone gains a res% column once it has had to take turns. */
	for (size_t i = 0; i < row->count; i++) {
		const struct count *count = &row->items[i];

		if (ends_group(row, i) && !table->columns[i].share &&
		    count_is_estimate(count)) {
			add_share(table->columns, row->count, i);
			table->rows = 0;
		}
	}
	if (table->rows >= rows_per_header(out))
		table->rows = 0;
	if (table->rows++ == 0)
		print_header(table->columns, row->count, out);
	for (size_t i = 0; i < row->count; i++) {
		const struct count *count = &row->items[i];

		print_cell(
		    out, table->columns[i].width + (i == 0 ? 2 : 0), count);
		least = fmin(least, percent_measured(count));
		if (table->columns[i].share && least < 100)
			(void)fprintf(out, " %6.1f%%", least);
		else if (table->columns[i].share)
			(void)fprintf(out, "%8s", "");
		if (ends_group(row, i))
			least = 100;
	}
	(void)fputc('\n', out);
	return 0;
}

void
table_close(struct count_table *table)
{
	free(table->columns);
	*table = (struct count_table) { 0 };
}
