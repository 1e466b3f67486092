#include "common/report/busiest.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/util/json.h"
#include "analysis/util/number_text.h"
#include "analysis/view/programs.h"
#include "common/output/grid.h"
#include "common/report/scan_logs.h"

struct busiest {
	FILE *stream;
	size_t limit;
	bool json;
};

static void
put_json_row(struct writer *out, const struct series *series,
    const struct program_total *row, const struct share *share)
{
	struct json json = { .out = out };

	json_open(&json, '{');
	json_text(json_key(&json, "type"), "program");
	json_text(json_key(&json, "event"), series->title);
	json_text(json_key(&json, "name"), row->name);
	json_u64(json_key(&json, "processes"), row->processes);
	if (row->processes == 1 && row->pid >= 0)
		json_i64(json_key(&json, "pid"), row->pid);
	else
		json_none(json_key(&json, "pid"));
	json_u64(json_key(&json, "samples"), row->tally.samples);
	json_u64(json_key(&json, "weight"),
	    series_weight(series, row->tally.samples, row->weight));
	json_double(json_key(&json, "share"), share->value);
	json_double(json_key(&json, "low"), share->low);
	json_double(json_key(&json, "high"), share->high);
	json_close(&json, '}');
	put_char(out, '\n');
}

static void
add_figures(struct grid *grid, const struct series *series,
    const struct program_total *row, const struct share *share)
{
	grid_add(grid, GRID_RIGHT, "%.1f%%", share->value * 100);
	if (share->high > share->low)
		grid_add(
		    grid, GRID_RIGHT, "\u00b1%.1f", share_margin(share) * 100);
	else
		grid_skip(grid);
	grid_add(grid, GRID_RIGHT, "%s", number_count(row->tally.samples).text);
	grid_add(grid, GRID_RIGHT, "%s",
	    series_weight_text(series, row->weight).text);
}

static int
print_table(const struct busiest *b, const struct series *series,
    const struct programs *programs, bool sampled)
{
	const char *const titles[] = { ">share", "", ">samples",
		event_is_time(series->event) ? ">time" : ">count", "program",
		"pid" };
	struct grid grid = { 0 };
	struct program_total rest = { 0 };
	struct share share;

	(void)fprintf(b->stream, "%s:\n", series->title);
	grid_headings(&grid, titles, nitems(titles));
	for (size_t i = 0; i < programs->count; i++) {
		const struct program_total *row = &programs->items[i];

		if (i >= b->limit) {
			program_add(&rest, row);
			continue;
		}
		share = share_estimate(&row->tally, &programs->whole, sampled);
		add_figures(&grid, series, row, &share);
		grid_add(&grid, GRID_NAME, "%s", row->name);
		if (row->processes == 1)
			grid_add(&grid, GRID_LEFT, "%" PRId32, row->pid);
		else
			grid_add(&grid, GRID_LEFT, "%s processes",
			    number_count(row->processes).text);
		grid_end_row(&grid);
	}
	if (programs->count > b->limit) {
		share = share_estimate(&rest.tally, &programs->whole, sampled);
		add_figures(&grid, series, &rest, &share);
		grid_add(&grid, GRID_FREE, "(%s more)",
		    number_count(programs->count - b->limit).text);
		grid_end_row(&grid);
	}
	if (grid_print(&grid, b->stream) < 0)
		return -1;
	(void)fputc('\n', b->stream);
	return 0;
}

static int
print_series(const struct busiest *b, const struct report *report, size_t index,
    struct writer *out)
{
	const struct series *series = &report->series[index];
	const bool sampled =
	    series_has_sampling_error(series, &report->profile->quality);
	struct programs programs;
	int status = programs_gather(&programs, report, index);

	if (status == 0 && !b->json)
		status = print_table(b, series, &programs, sampled);
	for (size_t i = 0;
	     status == 0 && b->json && i < min_u64(programs.count, b->limit);
	     i++) {
		const struct share share = share_estimate(
		    &programs.items[i].tally, &programs.whole, sampled);

		put_json_row(out, series, &programs.items[i], &share);
	}
	free(programs.items);
	return status;
}

static int
print(void *busiest, const struct report *report)
{
	const struct busiest *b = busiest;
	struct writer out;

	writer_start(&out, b->stream);
	for (size_t i = 0; i < report->nseries; i++)
		if (report->series[i].samples > 0 &&
		    print_series(b, report, i, &out) < 0)
			return -1;
	return scan_print_quality(report, b->json, &out);
}

int
print_busiest(const struct report_request *request, size_t limit, bool json)
{
	struct busiest busiest = { request->stream, limit, json };
	const struct log_scan scan = { .finish = print, .arg = &busiest };

	return scan_logs(request, &scan);
}
