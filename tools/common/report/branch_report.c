#include "common/report/branch_report.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "analysis/view/branch_rows.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/labels.h"
#include "analysis/view/quality.h"
#include "common/output/terminal.h"
#include "common/report/flat_cells.h"

struct branch_writing {
	const struct report *report;
	const struct flat_options *options;
	struct writer *out;
	size_t columns, tables;
	const char *event;
	struct branch_rows rows;
};

static const char *
object_path(const struct profile *p, const struct profile_location *at)
{
	return at->mapping != PROFILE_NONE ?
	    p->objects[p->mappings[at->mapping].object].path :
	    NULL;
}

static void
add_end(struct grid *grid, const struct report *report, uint32_t location)
{
	const struct profile *p = report->profile;
	const struct profile_location *at = &p->locations[location];
	const struct profile_frame *frame = &p->frames[at->first_frame];
	const struct profile_function *function = location_function(p, at);
	const char *path = object_path(p, at);

	if (frame->file != NULL && report->options.lines)
		grid_add(grid, GRID_NAME, "%s %s:%" PRIu32,
		    p->functions[frame->function].name, path_base(frame->file),
		    frame->line);
	else if (function->named)
		grid_add(grid, GRID_NAME, "%s+0x%" PRIx64, function->name,
		    at->address - function->start);
	else if (path != NULL)
		grid_add(grid, GRID_NAME, "%s 0x%" PRIx64, path_base(path),
		    at->address);
	else
		grid_add(grid, GRID_NAME, "0x%" PRIx64, at->pc);
}

static void
add_row(struct grid *grid, const struct branch_writing *w,
    const struct profile_branch *row, bool misses)
{
	const uint64_t judged = row->mispredicted + row->predicted;
	const struct share share = branch_share(&w->rows, row);

	if (misses) {
		grid_add(grid, GRID_RIGHT, "%s",
		    number_count(row->mispredicted).text);
		grid_skip(grid);
	} else {
		flat_add_estimate(grid, &share, true);
	}
	grid_add(grid, GRID_RIGHT, "%s", number_count(row->count).text);
	grid_add(grid, GRID_RIGHT, "%s",
	    judged != 0 ?
		flat_percent((double)row->mispredicted / (double)judged).text :
		"");
	if (row->timed != 0)
		grid_add(grid, GRID_RIGHT, "%.1f",
		    (double)row->cycles / (double)row->timed);
	else
		grid_skip(grid);
	add_end(grid, w->report, row->from);
	add_end(grid, w->report, row->to);
	grid_end_row(grid);
}

static uint64_t
amount_of(const struct profile_branch *row, bool misses)
{
	return misses ? row->mispredicted : row->count;
}

static size_t
count_shown(const struct branch_writing *w, bool misses)
{
	const struct branch_rows *r = &w->rows;
	const double least = fmax(1,
	    w->options->least *
		(double)(misses ? r->mispredicted : r->records));
	size_t count = 0;

	while (count < r->count &&
	    (w->options->limit == 0 || count < w->options->limit) &&
	    (double)amount_of(&r->rows[count], misses) >= least)
		count++;
	return count;
}

static int
print_table(const struct branch_writing *w, FILE *out, bool misses)
{
	const struct branch_rows *r = &w->rows;
	const char *const headings[] = { misses ? "Misses" : "Share",
		misses ? "" : "\u00b1", "Taken",
		r->mispredicted + r->predicted != 0 ? "Missed" : "",
		r->timed != 0 ? "Cycles" : "" };
	const size_t shown = count_shown(w, misses);
	struct grid grid = { .width = w->columns };
	uint64_t rest = 0, more = 0;
	int status;

	for (size_t i = 0; shown != 0 && i < nitems(headings); i++)
		flat_add_heading(&grid, GRID_RIGHT, headings[i]);
	if (shown != 0) {
		flat_add_heading(&grid, GRID_NAME, "From");
		flat_add_heading(&grid, GRID_NAME, "To");
		grid_end_row(&grid);
	}
	for (size_t i = 0; i < shown; i++)
		add_row(&grid, w, &r->rows[i], misses);
	status = grid_print(&grid, out);
	for (size_t i = shown; i < r->count; i++) {
		rest += amount_of(&r->rows[i], misses);
		more += amount_of(&r->rows[i], misses) != 0;
	}
	if (more != 0)
		flat_put_paragraph(out, w->columns, "  and %s more, with %s%s",
		    number_count(more).text,
		    flat_percent((double)rest /
			(double)(misses ? r->mispredicted : r->records))
			.text,
		    shown == w->options->limit ? "; --limit 0 lists all" : "");
	return status;
}

static int
print_tables(struct branch_writing *w)
{
	const struct branch_rows *r = &w->rows;
	FILE *out = writer_flush(w->out);

	if (w->tables > 0)
		(void)fputc('\n', out);
	flat_put_paragraph(out, w->columns,
	    "%s: %s taken branches in %s samples", w->event,
	    number_count(r->records).text, number_count(r->samples).text);
	if (print_table(w, out, false) < 0)
		return -1;
	if (r->mispredicted == 0)
		return 0;
	(void)fputc('\n', out);
	flat_put_paragraph(out, w->columns, "%s: %s of them mispredicted (%s)",
	    w->event, number_count(r->mispredicted).text,
	    flat_percent((double)r->mispredicted /
		(double)(r->mispredicted + r->predicted))
		.text);
	branch_rows_sort_by_mispredictions(&w->rows);
	return print_table(w, out, true);
}

static void
put_end_json(struct json *json, const struct report *report, uint32_t location)
{
	const struct profile *p = report->profile;
	const struct profile_location *at = &p->locations[location];
	const struct profile_frame *frame = &p->frames[at->first_frame];
	const struct profile_function *function = location_function(p, at);

	json_open(json, '{');
	json_text(json_key(json, "function"),
	    function->named ? function->name : NULL);
	json_u64_if(json_key(json, "offset"), function->named,
	    at->address - function->start);
	json_text(json_key(json, "object"), object_path(p, at));
	json_address(json_key(json, "address"), at->address);
	json_address(json_key(json, "pc"), at->pc);
	if (report->options.lines) {
		json_text(json_key(json, "file"), frame->file);
		json_u64_if(
		    json_key(json, "line"), frame->line != 0, frame->line);
	}
	json_close(json, '}');
}

static void
put_row_json(const struct branch_writing *w, const struct profile_branch *row)
{
	const struct share share = branch_share(&w->rows, row);
	const bool judged = row->mispredicted + row->predicted != 0;
	struct json line = { .out = w->out }, *json = &line;

	json_open(json, '{');
	json_text(json_key(json, "type"), "branch");
	json_text(json_key(json, "event"), w->event);
	put_end_json(json_key(json, "from"), w->report, row->from);
	put_end_json(json_key(json, "to"), w->report, row->to);
	json_u64(json_key(json, "count"), row->count);
	json_double(json_key(json, "share"), share.value);
	json_double(json_key(json, "low"), share.low);
	json_double(json_key(json, "high"), share.high);
	json_u64_if(json_key(json, "mispredicted"), judged, row->mispredicted);
	json_u64_if(json_key(json, "predicted"), judged, row->predicted);
	json_double(json_key(json, "cycles"),
	    row->timed != 0 ? (double)row->cycles / (double)row->timed :
			      (double)NAN);
	flat_close_json(json);
}

static int
write_series(struct branch_writing *w)
{
	if (!w->options->json)
		return print_tables(w);
	for (size_t i = 0, shown = count_shown(w, false); i < shown; i++)
		put_row_json(w, &w->rows.rows[i]);
	return 0;
}

static void
print_notes(const struct branch_writing *w)
{
	FILE *out = writer_flush(w->out);

	(void)fputc('\n', out);
	flat_put_paragraph(out, w->columns, FLAT_MARGIN_NOTE);
	flat_put_paragraph(out, w->columns,
	    "only taken branches are recorded, and only those just before a sample, so they follow its event");
	flat_put_notes(out, w->columns, &w->report->notes, "");
}

static int
write_branches(const struct report *report, struct writer *out)
{
	struct branch_writing w = { report, &report->options.flat, out,
		.columns = terminal_columns(out->stream) };
	int status = 0;

	if (report->profile->nbranches == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "no %ssample has branch records; record with -b, on a CPU that has them",
		    report->profile->quality.filtered != 0 ? "selected " : "");
	for (size_t i = 0; status == 0 && i < report->nseries; i++) {
		const uint32_t series = report_series_at(report, i);

		w.event = report->series[series].title;
		status = branch_rows_build(&w.rows, report, series);
		if (status == 0 && w.rows.count != 0) {
			status = write_series(&w);
			w.tables++;
		}
		free(w.rows.rows);
	}
	if (status == 0 && w.options->json)
		quality_put_json(report, out);
	else if (status == 0 && !w.options->quiet)
		print_notes(&w);
	return status;
}

const struct report_format format_branches = {
	.name = "branches",
	.help = "a table of the branches taken",
	.settings = FORMAT_USES_FRAMES,
	.needs_branches = true,
	.shows_notes = true,
	.write = write_branches,
};
