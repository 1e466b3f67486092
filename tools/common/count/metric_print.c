#include "common/count/metric_print.h"

#include <math.h>
#include <string.h>

#include "analysis/util/front_end.h"
#include "analysis/util/text.h"
#include "common/output/grid.h"
#include "common/output/message.h"

struct number_text
metric_amount(double value, const char *unit)
{
	const bool percent = unit != NULL && unit[0] == '%';
	const double size = fabs(value);
	struct number_text figure;

	/* Such a figure is only the step that tells equal runs apart. */
	if (size < 1e-25 && value != 0)
		return metric_amount(0, unit);
	if (size >= 1e15 || (size < 1e-5 && size > 0 && !percent)) {
		(void)snprintf(figure.text, sizeof(figure.text), "%.3e", value);
		return figure;
	}
	if (percent) {
		(void)snprintf(figure.text, sizeof(figure.text), "%.40s%%",
		    number_real(value, 2).text);
		return figure;
	}
	return number_real(
	    value, size >= 1000 || size == 0 ? 0 : 3 - (int)floor(log10(size)));
}

static void
add_value(struct grid *grid, const struct metric_result *r)
{
	if (metric_has_value(&r->v))
		grid_add(grid, GRID_RIGHT, "%s%s",
		    r->v.status != METRIC_EXACT ? "~" : "",
		    metric_amount(r->v.value, r->plan->row->unit).text);
	else
		grid_add(grid, GRID_RIGHT, "%s",
		    r->v.status == METRIC_NOT_COUNTED ?
			status_words(COUNT_NOT_COUNTED) :
			metric_status_name(r->v.status));
	if (r->v.status != METRIC_EXACT)
		grid_colour(grid, COLOUR_YELLOW);
}

static void
add_remarks(struct grid *grid, const struct metric_result *r)
{
	const char *const unit =
	    r->plan->row->unit != NULL ? r->plan->row->unit : "";
	const char *mark = r->flag == FLAG_RAISED ? "high" : "";

	if (r->bottleneck)
		mark = "<- bottleneck";
	grid_add(grid, GRID_LEFT, "%s", unit + strspn(unit, "% "));
	if (r->scope != PMC_SCOPE_ALL)
		grid_add(grid, GRID_LEFT, "%s%s only",
		    r->mixed_scopes ? "partly " : "", scope_name(r->scope));
	else
		grid_skip(grid);
	if (r->v.status == METRIC_SCALED && !isnan(r->v.low))
		grid_add(grid, GRID_LEFT, "(%s to %s)",
		    metric_amount(r->v.low, unit).text,
		    metric_amount(r->v.high, unit).text);
	else
		grid_skip(grid);
	grid_add(grid, GRID_LEFT, "%s", mark);
	if (mark[0] != '\0')
		grid_colour(grid, COLOUR_RED);
	if (metric_reason(r) != NULL)
		grid_add(grid, GRID_FREE, "(%s%.*s)",
		    r->v.status == METRIC_INCOMPLETE ? "incomplete: " : "",
		    (int)strcspn(r->reason, ";"), r->reason);
}

static void
add_row(struct grid *grid, const struct metric_result *r)
{
	const struct planned_metric *const m = r->plan;

	add_value(grid, r);
	grid_add(grid, GRID_LEFT, "%*s%s",
	    m->in_tree ? 2 * ((int)m->row->level - 1) : 0, "", m->label);
	if (metric_has_value(&r->v))
		add_remarks(grid, r);
	else
		grid_add(grid, GRID_FREE, "(%s)", r->reason);
	grid_end_row(grid);
}

static void
print_heading(FILE *out, const char *title, const struct metric_result *r)
{
	(void)fprintf(out, "\n%s", title);
	if (r->tid != 0) {
		(void)fprintf(out, " of thread %d (", r->tid);
		text_put(out, r->thread, NULL);
		(void)fputc(')', out);
	} else if (r->cgroup != NULL) {
		(void)fputs(" of ", out);
		text_put(out, r->cgroup, NULL);
	}
	(void)fputs(":\n", out);
}

static void
print_advice(FILE *out, const struct metric_result *r)
{
	(void)fputs(
	    r->too_close ? "\nThe bottleneck may be " : "\nThe bottleneck is ",
	    out);
	text_put(out, r->plan->label, NULL);
	(void)fputs(
	    r->too_close ? ", but another node is not ruled out." : ".", out);
	if (r->plan->sample != NULL) {
		(void)fprintf(out, " To see where:\n  %s %s ",
		    front_end->record, front_end->events);
		text_put(out, r->plan->sample, NULL);
		(void)fputs(" ...", out);
	}
	(void)fputc('\n', out);
}

/* Either the tree of one place, or the rest of its metrics. */
static int
print_part(
    FILE *out, const struct metric_result *results, size_t count, bool tree)
{
	struct grid grid = { 0 };

	for (size_t i = 0; i < count; i++)
		if (results[i].plan->in_tree == tree)
			add_row(&grid, &results[i]);
	if (grid.count > 0)
		print_heading(
		    out, tree ? "Pipeline slots" : "Metrics", results);
	if (grid_print(&grid, out) < 0)
		return -1;
	for (size_t i = 0; tree && i < count; i++)
		if (results[i].bottleneck)
			print_advice(out, &results[i]);
	return 0;
}

int
metrics_print(FILE *out, const struct run_request *request,
    const struct metric_results *results)
{
	for (size_t at = 0; at < results->count;
	     at += request->prepared.metrics->count) {
		const size_t count = request->prepared.metrics->count;

		if (print_part(out, &results->items[at], count, false) < 0 ||
		    print_part(out, &results->items[at], count, true) < 0)
			return -1;
	}
	return 0;
}
