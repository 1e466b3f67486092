#include "common/report/metric_report.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "analysis/view/flat_metrics.h"
#include "analysis/view/quality.h"
#include "common/output/message.h"
#include "common/output/terminal.h"
#include "common/report/flat_cells.h"

/* A row with this share is listed even if it has no figure. */
#define NOTABLE_SHARE 0.05

struct metric_writing {
	struct flat_metrics metrics;
	const struct flat_options *options;
	uint32_t *order;
	struct flat_figure *whole,
	    *figures; /* by metric; the second of one row */

	/* What the table came to hold, for the notes. */
	bool margins, withheld, bounds;
	const char *unbounded; /* why a figure has no interval */
	const char *spoiled; /* why a figure with enough samples is withheld */
};

static int
evaluate_row(
    struct metric_writing *w, uint32_t row, struct flat_figure *figures)
{
	const struct flat_metrics *all = &w->metrics;

	for (size_t i = 0; i < all->count; i++) {
		figures[i] = (struct flat_figure) {
			.v = { METRIC_UNAVAILABLE, NAN, NAN, NAN,
			    .reason = all->items[i].problem }
		};
		if (all->items[i].problem == NULL &&
		    flat_metrics_evaluate(
			all, &all->items[i], row, &figures[i]) < 0)
			return -1;
		if (figures[i].spoiled)
			w->spoiled = figures[i].v.reason;
	}
	return 0;
}

static const struct tally *
cost_of(const struct metric_writing *w, uint32_t row)
{
	return flat_tally(&w->metrics.flat.run, row, w->options->by_total);
}

static double
share_of(const struct metric_writing *w, uint32_t row)
{
	return flat_share(&w->metrics.flat.run, cost_of(w, row)).value;
}

static bool
is_wanted(const struct metric_writing *w, uint32_t row, size_t shown)
{
	return (w->options->limit == 0 || shown < w->options->limit) &&
	    share_of(w, row) >= w->options->least;
}

/* A withheld figure still says something if it is surely above or below that of
 * all. */
static char
bound_sign(const struct flat_figure *figure, const struct flat_figure *whole)
{
	if (!figure->withheld)
		return '\0';
	if (figure->v.high < whole->v.value)
		return '<';
	return figure->v.low > whole->v.value ? '>' : '\0';
}

static bool
has_figures(const struct metric_writing *w)
{
	for (size_t i = 0; i < w->metrics.count; i++)
		if (!isnan(w->figures[i].v.value) ||
		    bound_sign(&w->figures[i], &w->whole[i]) != '\0')
			return true;
	return false;
}

/* For three significant digits. */
static int
decimals_of(double value)
{
	return value == 0 ?
	    0 :
	    (int)fmax(0, fmin(9, 2 - floor(log10(fabs(value)))));
}

static struct number_text
rounded(double value, int decimals, double (*direction)(double))
{
	const double unit = pow(10, decimals);

	return number_real(direction(value * unit) / unit, decimals);
}

static void
add_figure(struct metric_writing *w, struct grid *grid,
    const struct flat_figure *figure, const struct flat_figure *whole)
{
	const struct metric_value *v = &figure->v;
	const char sign = bound_sign(figure, whole);

	w->withheld |= figure->withheld && !figure->spoiled;
	w->bounds |= sign != '\0';
	if (sign == '<')
		grid_add(grid, GRID_RIGHT, "<%s",
		    rounded(v->high, decimals_of(v->high), ceil).text);
	else if (sign == '>')
		grid_add(grid, GRID_RIGHT, ">%s",
		    rounded(v->low, decimals_of(v->low), floor).text);
	else
		grid_add(grid, GRID_RIGHT, "%s",
		    isnan(v->value) ?
			"-" :
			number_real(v->value, decimals_of(v->value)).text);
	if (isnan(v->value) || v->status == METRIC_EXACT) {
		grid_skip(grid);
		return;
	}
	if (isnan(v->low)) {
		w->unbounded = v->reason;
		grid_add(grid, GRID_RIGHT, "\u00b1?");
	} else {
		w->margins = true;
		grid_add(grid, GRID_RIGHT, "\u00b1%s",
		    rounded(fmax(v->high - v->value, v->value - v->low),
			decimals_of(v->value), ceil)
			.text);
	}
	grid_colour(grid, COLOUR_FAINT);
}

static void
add_cells(struct metric_writing *w, struct grid *grid, const struct tally *cost,
    const struct flat_figure *figures)
{
	grid_add(grid, GRID_RIGHT, "%s",
	    flat_percent(flat_share(&w->metrics.flat.run, cost).value).text);
	for (size_t i = 0; i < w->metrics.count; i++)
		if (w->metrics.items[i].problem == NULL)
			add_figure(w, grid, &figures[i], &w->whole[i]);
}

static void
add_head(struct metric_writing *w, struct grid *grid)
{
	const struct flat_profile *flat = &w->metrics.flat;

	flat_add_heading(
	    grid, GRID_RIGHT, w->options->by_total ? "Total" : "Self");
	for (size_t i = 0; i < w->metrics.count; i++) {
		if (w->metrics.items[i].problem != NULL)
			continue;
		flat_add_heading(
		    grid, GRID_RIGHT, w->metrics.items[i].row->name);
		grid_skip(grid);
	}
	flat_add_key_headings(grid, flat);
	add_cells(w, grid, &flat->run.whole, w->whole);
	if ((flat_groupings[flat->by].keys & (KEY_PID | KEY_TID)) != 0)
		grid_skip(grid);
	grid_add(grid, GRID_NAME, "[all]");
	grid_end_row(grid);
}

static int
print_table(struct metric_writing *w, FILE *out, size_t columns)
{
	const struct flat_profile *flat = &w->metrics.flat;
	struct grid grid = { .width = columns };
	size_t shown = 0, unwanted = 0, empty = 0;
	int status = 0;

	add_head(w, &grid);
	for (size_t i = 0; status == 0 && i < flat->rows.count; i++) {
		const uint32_t row = w->order[i];

		if (!flat_metrics_cover(&w->metrics, row) ||
		    (status = evaluate_row(w, row, w->figures)) < 0)
			continue;
		if (!has_figures(w) && share_of(w, row) < NOTABLE_SHARE) {
			empty++;
		} else if (!is_wanted(w, row, shown)) {
			unwanted++;
		} else {
			add_cells(w, &grid, cost_of(w, row), w->figures);
			flat_add_key(&grid, flat, row, "");
			shown++;
		}
	}
	status |= grid_print(&grid, out);
	if (unwanted != 0)
		flat_put_paragraph(out, columns, "  and %s more%s",
		    number_count(unwanted).text,
		    shown == w->options->limit ? "; --limit 0 lists all" : "");
	if (empty != 0)
		flat_put_paragraph(out, columns, "  and %s with %s",
		    number_count(empty).text,
		    w->spoiled != NULL ? "no figure" :
					 "too few samples for a figure");
	return status;
}

static bool
scopes_differ(const struct flat_metrics *all, const struct flat_metric *m)
{
	const struct series *series = all->report->series;

	for (size_t i = 1; i < m->metric.ninputs; i++)
		if (series[m->series[i]].event->scope !=
		    series[m->series[0]].event->scope)
			return true;
	return false;
}

static void
warn_of_metrics(const struct flat_metrics *all)
{
	if (all->of_host)
		warning(
		    "these formulas depend on this machine's CPU, and hold only if the recording is of one like it");
	for (const struct flat_metric *m = all->items;
	     m < all->items + all->count; m++)
		if (m->problem != NULL)
			warning("%s %s", m->row->name, m->problem);
		else if (scopes_differ(all, m))
			warning(
			    "the events of %s were not sampled in the same modes, user and kernel; give them the same scope",
			    m->row->name);
}

static void
print_notes(const struct metric_writing *w, FILE *out, size_t columns)
{
	const struct flat_metrics *all = &w->metrics;

	(void)fputc('\n', out);
	for (const struct flat_metric *m = all->items;
	     m < all->items + all->count; m++)
		if (m->problem == NULL && m->row->unit != NULL)
			flat_put_paragraph(
			    out, columns, "%s: %s", m->row->name, m->row->unit);
	if (flat_groupings[all->flat.by].of_frame != NULL)
		flat_put_paragraph(out, columns, "%s",
		    w->options->by_total ?
			"figures take in what a row calls" :
			"figures are of a row's own code; --sort total takes in what it calls, and the kernel's work for it");
	if (w->margins)
		flat_put_paragraph(out, columns,
		    "\u00b1 is the sampling error at 95%% confidence");
	if (w->unbounded != NULL)
		flat_put_paragraph(out, columns,
		    "\u00b1? has no known error: %s", w->unbounded);
	if (w->spoiled != NULL)
		flat_put_paragraph(
		    out, columns, "figures are withheld, as %s", w->spoiled);
	if (w->withheld)
		flat_put_paragraph(out, columns,
		    "a figure is withheld if it rests on fewer than %d samples of an event%s; record for longer, or at a higher rate",
		    FLAT_METRIC_SAMPLES_MIN,
		    w->bounds ? ", and < or > is then a bound" : "");
	flat_put_notes(out, columns, &all->report->notes, "");
}

static int
print_text(struct metric_writing *w, FILE *out, size_t columns)
{
	for (size_t i = 0; i < w->metrics.report->nseries; i++) {
		const struct flat_run *run = &w->metrics.runs[i];

		if (run->event != NULL)
			flat_put_paragraph(out, columns, "%s: %s", run->event,
			    flat_whole(run).text);
	}
	if (print_table(w, out, columns) < 0)
		return -1;
	if (!w->options->quiet)
		print_notes(w, out, columns);
	return 0;
}

static const char *
status_name(const struct flat_figure *figure)
{
	if (figure->withheld)
		return "withheld";
	return figure->v.status == METRIC_SCALED ?
	    "sampled" :
	    metric_status_name(figure->v.status);
}

static void
put_figure(struct json *json, const struct metric_row *row,
    const struct flat_figure *figure)
{
	json_text(json_key(json, "name"), row->name);
	json_double(json_key(json, "value"), figure->v.value);
	json_double(json_key(json, "low"), figure->v.low);
	json_double(json_key(json, "high"), figure->v.high);
	json_text(json_key(json, "unit"), row->unit);
	json_text(json_key(json, "status"), status_name(figure));
	json_text(json_key(json, "reason"), figure->v.reason);
}

static void
put_row(const struct metric_writing *w, struct json *json, uint32_t row)
{
	const struct flat_profile *flat = &w->metrics.flat;

	flat_open_json(json, flat, row, flat_groupings[flat->by].name);
	flat_put_cost_json(json, &flat->run, flat_tally(&flat->run, row, false),
	    flat_tally(&flat->run, row, true));
	json_open(json_key(json, "metrics"), '[');
	for (size_t i = 0; i < w->metrics.count; i++) {
		json_open(json, '{');
		put_figure(json, w->metrics.items[i].row, &w->figures[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
	flat_close_json(json);
}

static int
put_json(struct metric_writing *w, struct writer *out)
{
	struct json json = { .out = out };

	for (size_t i = 0; i < w->metrics.count; i++) {
		json_open(&json, '{');
		json_text(json_key(&json, "type"), "metric");
		put_figure(&json, w->metrics.items[i].row, &w->whole[i]);
		flat_close_json(&json);
	}
	for (size_t i = 0, shown = 0; i < w->metrics.flat.rows.count; i++) {
		const uint32_t row = w->order[i];

		if (!flat_metrics_cover(&w->metrics, row) ||
		    !is_wanted(w, row, shown))
			continue;
		if (evaluate_row(w, row, w->figures) < 0)
			return -1;
		put_row(w, &json, row);
		shown++;
	}
	quality_put_json(w->metrics.report, out);
	return 0;
}

static int
write_prepared(struct metric_writing *w, struct writer *out)
{
	warn_of_metrics(&w->metrics);
	w->order = flat_profile_order(&w->metrics.flat, w->options->by_total);
	w->whole = calloc(2 * w->metrics.count, sizeof(*w->whole));
	if (w->order == NULL || w->whole == NULL)
		return failure_no_memory();
	w->figures = w->whole + w->metrics.count;
	if (evaluate_row(w, FLAT_ALL_ROWS, w->whole) < 0)
		return -1;
	return w->options->json ?
	    put_json(w, out) :
	    print_text(w, writer_flush(out), terminal_columns(out->stream));
}

static int
write_metrics(const struct report *report, struct writer *out)
{
	struct metric_writing w = { .options = &report->options.flat };
	const int status = flat_metrics_prepare(&w.metrics, report) < 0 ?
	    -1 :
	    write_prepared(&w, out);

	free(w.order);
	free(w.whole);
	flat_metrics_free(&w.metrics);
	return status;
}

const struct report_format format_flat_metrics = {
	.name = "report",
	.help = "a table of metrics",
	.settings = FORMAT_USES_FRAMES,
	.shows_notes = true,
	.write = write_metrics,
};
