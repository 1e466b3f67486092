#include "common/report/data_report.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "analysis/view/data_rows.h"
#include "analysis/view/labels.h"
#include "analysis/view/quality.h"
#include "common/output/message.h"
#include "common/output/terminal.h"
#include "common/report/flat_cells.h"

static const struct {
	const char *type, *heading;
} groupings[] = { [DATA_BY_VARIABLE] = { "data", "Data" },
	[DATA_BY_MAPPING] = { "mapping", "Mapping" },
	[DATA_BY_PAGE] = { "page", "Page" } };

struct data_writing {
	const struct report *report;
	const struct flat_options *options;
	enum data_by by;
	struct writer *out;
	size_t columns;

	/* Of the series in hand. */
	struct data_rows rows;
	struct flat_run run;
	size_t shown;

	/* What some table has had. */
	size_t tables;
	bool sampled, timed, unmapped;
};

static struct number_text
size_text(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB" };
	struct number_text number = { "" };
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1024 && unit + 1 < nitems(units); unit++)
		size /= 1024;
	if (bytes != 0)
		(void)snprintf(number.text, sizeof(number.text), "%.*f %s",
		    unit > 0 && size < 9.95, size, units[unit]);
	return number;
}

static void
add_source(struct grid *grid, const struct data_levels *levels)
{
	enum data_level most = 0;
	uint64_t all = 0;

	for (enum data_level i = 0; i < DATA_LEVEL_COUNT; i++) {
		all += levels->samples[i];
		if (levels->samples[i] > levels->samples[most])
			most = i;
	}
	grid_add(grid, GRID_LEFT, "%s %" PRIu64 "%%", data_level_name(most),
	    100 * levels->samples[most] / all);
}

static void
add_place(struct grid *grid, const struct data_item *item)
{
	if (item->process != NULL && item->pid >= 0)
		grid_add(grid, GRID_LESSER_NAME, "%s %" PRId32, item->process,
		    item->pid);
	else if (item->process != NULL)
		grid_add(grid, GRID_LESSER_NAME, "%s", item->process);
	else if (item->kind == DATA_VARIABLE || item->kind == DATA_SECTION)
		grid_add(grid, GRID_LESSER_NAME, "%s", path_base(item->object));
	else
		grid_skip(grid);
	grid_colour(grid, COLOUR_FAINT);
}

static void
add_function(
    struct grid *grid, const struct profile *p, const struct data_row *row)
{
	const char *name = p->functions[row->function].name;

	if (row->function_amount >= row->tally.amount)
		grid_add(grid, GRID_NAME, "%s", name);
	else
		grid_add(grid, GRID_NAME, "%s %.0f%%", name,
		    floor(100 * (double)row->function_amount /
			(double)row->tally.amount));
}

static void
add_row(
    struct grid *grid, const struct data_writing *w, const struct data_row *row)
{
	const struct data_item *item = row->item;
	const bool page = w->by == DATA_BY_PAGE;

	flat_add_share(grid, &w->run, &row->tally);
	grid_add(grid, GRID_RIGHT, "%s",
	    flat_amount(&w->run, (double)row->tally.amount).text);
	grid_add(grid, GRID_RIGHT, "%s",
	    page ? "" : size_text(row->pages * DATA_PAGE_BYTES).text);
	grid_add(grid, GRID_RIGHT, "%s",
	    w->by == DATA_BY_MAPPING ? size_text(item->size).text : "");
	if (row->timed != 0)
		grid_add(grid, GRID_RIGHT, "%.0f",
		    (double)row->latency / (double)row->timed);
	else
		grid_skip(grid);
	if (row->levels != PROFILE_NONE)
		add_source(grid, &w->rows.levels[row->levels]);
	else
		grid_skip(grid);
	grid_add(grid, GRID_NAME, "%s",
	    item->kind == DATA_FILE && !page ? path_base(item->name) :
					       item->name);
	grid_add(grid, GRID_LESSER_NAME, "%s",
	    page && item->object != NULL ? path_base(item->object) : "");
	add_place(grid, item);
	add_function(grid, w->report->profile, row);
	grid_end_row(grid);
}

static void
add_headings(struct grid *grid, struct data_writing *w)
{
	const bool page = w->by == DATA_BY_PAGE;
	bool timed = false, levels = false;

	for (size_t i = 0; i < w->shown; i++) {
		timed |= w->rows.rows[i].timed != 0;
		levels |= w->rows.rows[i].levels != PROFILE_NONE;
		w->unmapped |= w->rows.rows[i].item->kind == DATA_UNMAPPED;
	}
	w->timed |= timed;
	w->sampled |= w->run.sampled;
	flat_add_share_headings(grid, &w->run, "Share");
	flat_add_heading(grid, GRID_RIGHT, "Count");
	flat_add_heading(grid, GRID_RIGHT, page ? "" : "Touched");
	flat_add_heading(
	    grid, GRID_RIGHT, w->by == DATA_BY_MAPPING ? "Size" : "");
	flat_add_heading(grid, GRID_RIGHT, timed ? "Latency" : "");
	flat_add_heading(grid, GRID_LEFT, levels ? "Source" : "");
	flat_add_heading(grid, GRID_NAME, groupings[w->by].heading);
	flat_add_heading(grid, GRID_LESSER_NAME, page ? "Mapping" : "");
	flat_add_heading(grid, GRID_LESSER_NAME,
	    w->by == DATA_BY_VARIABLE ? "In" : "Process");
	flat_add_heading(grid, GRID_NAME, "Mostly by");
	grid_end_row(grid);
}

static int
print_table(struct data_writing *w)
{
	const struct data_rows *r = &w->rows;
	struct grid grid = { .width = w->columns };
	struct tally rest = { 0 };
	FILE *out;
	int status;

	if (w->tables > 0)
		put_char(w->out, '\n');
	out = writer_flush(w->out);
	flat_put_paragraph(
	    out, w->columns, "%s: %s", w->run.event, flat_whole(&w->run).text);
	if (w->shown != 0)
		add_headings(&grid, w);
	for (size_t i = 0; i < w->shown; i++)
		add_row(&grid, w, &r->rows[i]);
	status = grid_print(&grid, out);
	for (size_t i = w->shown; i < r->count; i++)
		tally_add(&rest, &r->rows[i].tally);
	if (w->shown < r->count)
		flat_put_paragraph(out, w->columns, "  and %s more, with %s%s",
		    number_count(r->count - w->shown).text,
		    flat_percent(flat_share(&w->run, &rest).value).text,
		    w->shown == w->options->limit ? "; --limit 0 lists all" :
						    "");
	if (r->addressed.samples < r->whole.samples)
		flat_put_paragraph(out, w->columns,
		    "  samples with no data address: %s",
		    number_count(r->whole.samples - r->addressed.samples).text);
	return status;
}

static void
put_item_json(struct json *json, const struct data_item *item)
{
	static const char *const kinds[] = { [DATA_VARIABLE] = "variable",
		[DATA_SECTION] = "section",
		[DATA_FILE] = "file",
		[DATA_ANONYMOUS] = "anonymous",
		[DATA_KERNEL] = "kernel",
		[DATA_UNMAPPED] = "unknown",
		[DATA_OTHER] = "other" };

	json_text(json_key(json, "name"), item->name);
	json_text(json_key(json, "kind"), kinds[item->kind]);
	json_text(json_key(json, "object"), item->object);
	json_text(json_key(json, "process"), item->process);
	json_u64_if(json_key(json, "pid"), item->pid >= 0, (uint64_t)item->pid);
	json_address(json_key(json, "start"), item->start);
	json_u64_if(json_key(json, "size"), item->size != 0, item->size);
}

static void
put_row_json(const struct data_writing *w, const struct data_row *row)
{
	const struct share share = flat_share(&w->run, &row->tally);
	struct json line = { .out = w->out }, *json = &line;

	json_open(json, '{');
	json_text(json_key(json, "type"), groupings[w->by].type);
	put_item_json(json, row->item);
	json_text(json_key(json, "event"), w->run.event);
	json_text(json_key(json, "unit"), w->run.unit);
	json_u64(json_key(json, "weight"), row->tally.amount);
	json_u64(json_key(json, "samples"), row->tally.samples);
	json_double(json_key(json, "share"), share.value);
	json_double(json_key(json, "low"), share.low);
	json_double(json_key(json, "high"), share.high);
	json_u64(json_key(json, "pages"), row->pages);
	json_double(json_key(json, "latency"),
	    row->timed != 0 ? (double)row->latency / (double)row->timed :
			      (double)NAN);
	json_open(json_key(json, "sources"), '{');
	for (enum data_level i = 0;
	     row->levels != PROFILE_NONE && i < DATA_LEVEL_COUNT; i++)
		if (w->rows.levels[row->levels].samples[i] != 0)
			json_u64(json_key(json, data_level_name(i)),
			    w->rows.levels[row->levels].samples[i]);
	json_close(json, '}');
	json_text(json_key(json, "function"),
	    w->report->profile->functions[row->function].name);
	json_u64(json_key(json, "function_weight"), row->function_amount);
	flat_close_json(json);
}

static int
write_rows(struct data_writing *w, const struct series *series)
{
	const struct data_rows *r = &w->rows;
	const size_t most = w->options->limit != 0 ?
	    min_u64(w->options->limit, r->count) :
	    r->count;

	w->run = (struct flat_run) { .event = series->title,
		.unit = series_weight_unit(series),
		.sampled = series_has_sampling_error(
		    series, &w->report->profile->quality),
		.whole = r->whole };
	for (w->shown = 0; w->shown < most &&
	     flat_share(&w->run, &r->rows[w->shown].tally).value >=
		 w->options->least;)
		w->shown++;
	if (!w->options->json)
		return print_table(w);
	for (size_t i = 0; i < w->shown; i++)
		put_row_json(w, &r->rows[i]);
	return 0;
}

static void
print_notes(const struct data_writing *w)
{
	const struct profile *p = w->report->profile;
	FILE *out = writer_flush(w->out);

	(void)fputc('\n', out);
	if (w->sampled)
		flat_put_paragraph(out, w->columns, FLAT_MARGIN_NOTE);
	if (w->by != DATA_BY_PAGE)
		flat_put_paragraph(out, w->columns,
		    "Touched is the 4 KiB pages that had a sample%s; --callers NAME shows who touched them",
		    w->sampled ? ", which are not all that were used" :
				 ", though one fault may map many");
	if (w->timed)
		flat_put_paragraph(out, w->columns,
		    "Latency is the mean, in cycles, of the samples that have one");
	if (w->unmapped)
		flat_put_paragraph(out, w->columns,
		    "[unknown] is in no recorded mapping; Linux reports none for mremap(2), which realloc() uses");
	if (p->quality.lost != 0)
		flat_put_paragraph(out, w->columns,
		    "mappings may be among the lost records, so an address may be charged to an older one");
	if (p->data->uncounted_pages != 0)
		flat_put_paragraph(out, w->columns,
		    "Touched is too low: %s samples came after the limit of distinct pages",
		    number_count(p->data->uncounted_pages).text);
	flat_put_notes(out, w->columns, &w->report->notes, "");
}

int
data_report_check(const struct profile *profile)
{
	if (profile->data->nitems != 0)
		return 0;
	return failure_set(FAILURE_BAD_INPUT,
	    "no %ssample has a data address; record with -d, or sample page-faults or a watchpoint",
	    profile->quality.filtered != 0 ? "selected " : "");
}

static int
write_data(const struct report *report, struct writer *out)
{
	struct data_writing w = { report, &report->options.flat,
		report->profile->data->by, out,
		.columns = terminal_columns(out->stream) };
	int status = data_report_check(report->profile);

	for (size_t i = 0; status == 0 && i < report->nseries; i++) {
		const uint32_t series = report_series_at(report, i);

		status = data_rows_build(&w.rows, report, series);
		if (status == 0 && w.rows.count != 0) {
			status = write_rows(&w, &report->series[series]);
			w.tables++;
		}
		data_rows_free(&w.rows);
	}
	if (status == 0 && w.options->json)
		quality_put_json(report, out);
	else if (status == 0 && !w.options->quiet)
		print_notes(&w);
	return status;
}

const struct report_format format_data = {
	.name = "data",
	.help = "a table of the data that samples fell in",
	.settings = FORMAT_USES_INLINES,
	.shows_notes = true,
	.write = write_data,
};
