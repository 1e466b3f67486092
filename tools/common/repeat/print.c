#include "common/repeat/print.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "analysis/util/text.h"
#include "common/output/fields.h"
#include "common/output/grid.h"
#include "common/output/message.h"
#include "common/repeat/threshold.h"

static const char *const verdicts[] = { [VERDICT_NONE] = "no difference found",
	[VERDICT_INCREASE] = "increase",
	[VERDICT_DECREASE] = "decrease" };

static int
fill_row(
    struct result_row *row, const struct run_request *request, size_t command)
{
	const struct command_runs *before = &row->measured->by_command[0];
	const struct command_runs *after = &row->measured->by_command[command];
	const struct command_runs *worse =
	    after->status > before->status ? after : before;

	row->status = worse->status;
	row->reason = worse->reason;
	row->limit = threshold_of(request, row->measured);
	if (row->reason != NULL)
		return 0;
	if (!statistics_spread(&after->series, &row->spread) ||
	    !statistics_spread(&before->series, &row->baseline_spread))
		return failure_no_memory();
	if (row->baseline != NULL) {
		row->change =
		    statistics_change(&before->series, &after->series);
		row->regression = !isnan(row->limit) &&
		    statistics_exceeds(&row->change, row->limit);
	}
	return 0;
}

static void
put_change(struct fields *out, const struct result_row *row)
{
	const enum presence known = or_null(row->reason == NULL);

	field_text(out, "baseline", row->baseline);
	field_real(out, "baseline_mean", known, row->baseline_spread.mean);
	field_real(
	    out, "baseline_stddev", known, row->baseline_spread.deviation);
	field_u64(
	    out, "baseline_outliers", known, row->baseline_spread.outliers);
	field_real(out, "difference", known, row->change.difference);
	field_real(out, "low", known, row->change.low);
	field_real(out, "high", known, row->change.high);
	field_real(out, "percent", known, row->change.percent);
	field_real(out, "percent_low", known, row->change.percent_low);
	field_real(out, "percent_high", known, row->change.percent_high);
	field_text(out, "verdict",
	    row->reason == NULL ? verdicts[row->change.verdict] : "unknown");
	field_real(out, "threshold", FIELD_SET, row->limit);
	field_flag(out, "regression", FIELD_SET, row->regression);
}

static void
put_row(struct fields *out, const void *item)
{
	const struct result_row *row = item;
	const enum presence known = or_null(row->reason == NULL);

	field_text(out, "type", row->baseline != NULL ? "compare" : "repeat");
	field_text(out, "event", row->measured->event);
	field_text(out, "spec", row->measured->spec);
	field_u64(out, "group", or_null(row->measured->group != 0),
	    row->measured->group);
	field_text(out, "scope", scope_name(row->measured->scope));
	field_text(out, "unit", row->measured->unit);
	field_text(out, "cgroup", row->measured->cgroup);
	field_text(out, "status", status_name(row->status));
	field_text(out, "reason", row->reason);
	field_text(out, "command", row->command);
	field_u64(out, "runs", FIELD_SET, row->runs);
	field_real(out, "mean", known, row->spread.mean);
	field_real(out, "stddev", known, row->spread.deviation);
	field_real(out, "min", known, row->spread.least);
	field_real(out, "median", known, row->spread.median);
	field_real(out, "max", known, row->spread.most);
	field_u64(out, "outliers", known, row->spread.outliers);
	if (row->baseline != NULL) {
		put_change(out, row);
		return;
	}
	field_real(out, "low", known, row->spread.low);
	field_real(out, "high", known, row->spread.high);
}

static struct number_text
amount(const struct result_row *row, double value)
{
	return number_amount(
	    value, row->measured->unit, fabs(value) < 1e4 ? 1 : 0);
}

static void
add_mean(
    struct grid *grid, const struct result_row *row, const struct spread *s)
{
	grid_add(grid, GRID_RIGHT, "%s%s", status_mark(row->status),
	    amount(row, s->mean).text);
	if (s->mean > 0 && !isnan(s->deviation))
		grid_add(
		    grid, GRID_RIGHT, "%.1f%%", 100 * s->deviation / s->mean);
	else
		grid_skip(grid);
}

static void
add_spread(struct grid *grid, const struct result_row *row)
{
	const struct spread *s = &row->spread;

	add_mean(grid, row, s);
	grid_add(grid, GRID_RIGHT, "%s",
	    number_amount(s->least, row->measured->unit, 0).text);
	grid_add(grid, GRID_RIGHT, "%s", amount(row, s->median).text);
	grid_add(grid, GRID_RIGHT, "%s",
	    number_amount(s->most, row->measured->unit, 0).text);
	grid_add(grid, GRID_RIGHT, "%zu", s->outliers);
}

static void
add_change(struct grid *grid, const struct result_row *row)
{
	const struct change *c = &row->change;

	add_mean(grid, row, &row->baseline_spread);
	add_mean(grid, row, &row->spread);
	if (c->verdict == VERDICT_NONE) {
		grid_add(grid, GRID_LEFT, "%s", verdicts[VERDICT_NONE]);
	} else {
		const char *verdict =
		    row->regression ? "REGRESSION" : verdicts[c->verdict];

		if (isnan(c->percent_low))
			grid_add(grid, GRID_LEFT, "%s%s %s",
			    c->difference > 0 ? "+" : "",
			    amount(row, c->difference).text, verdict);
		else
			grid_add(
			    grid, GRID_LEFT, "%+.2f%% %s", c->percent, verdict);
		grid_colour(grid,
		    c->verdict == VERDICT_INCREASE ? COLOUR_RED : COLOUR_GREEN);
	}
	if (isnan(c->percent_low))
		grid_add(grid, GRID_LEFT, "%s to %s", amount(row, c->low).text,
		    amount(row, c->high).text);
	else
		grid_add(grid, GRID_LEFT, "%+.2f%% to %+.2f%%", c->percent_low,
		    c->percent_high);
}

static void
add_row(struct grid *grid, const struct result_row *row, bool with_cgroup)
{
	const struct event_results *m = row->measured;
	const bool scoped = m->scope != PMC_SCOPE_ALL && row->reason == NULL;

	grid_add(grid, GRID_LEFT, "%s",
	    with_cgroup && m->cgroup != NULL ? m->cgroup : "");
	grid_add(grid, GRID_LEFT, "%s%s%s%s", m->label, scoped ? " (" : "",
	    scoped ? scope_name(m->scope) : "", scoped ? ")" : "");
	if (row->reason != NULL) {
		grid_add(grid, GRID_RIGHT, "%s", status_words(row->status));
		grid_add(grid, GRID_FREE, "(%.*s)",
		    reason_length(row->status, row->reason, m->optional),
		    row->reason);
	} else if (row->baseline != NULL) {
		add_change(grid, row);
	} else {
		add_spread(grid, row);
	}
	grid_end_row(grid);
}

static void
print_heading(FILE *out, struct grid *grid, const struct result_row *row)
{
	static const char *const repeated[] = { "mean", "stddev", "min",
		"median", "max", "outliers", NULL };
	static const char *const compared[] = { "A", "stddev", "B", "stddev",
		NULL };

	(void)fprintf(
	    out, "\n%zu run%s of ", row->runs, row->runs == 1 ? "" : "s");
	if (row->baseline != NULL) {
		(void)fputs("each of\n  A: ", out);
		text_put(out, row->baseline, NULL);
	}
	(void)fputs(row->baseline != NULL ? "\n  B: " : "'", out);
	text_put(out, row->command, NULL);
	(void)fputs(row->baseline != NULL ? "\n\n" : "':\n", out);
	grid_skip(grid);
	grid_add(grid, GRID_LEFT, "event");
	for (const char *const *title = row->baseline != NULL ? compared :
								repeated;
	     *title != NULL; title++)
		grid_add(grid, GRID_RIGHT, "%s", *title);
	if (row->baseline != NULL) {
		grid_add(grid, GRID_LEFT, "B against A");
		grid_add(grid, GRID_LEFT, "95%% interval");
	}
	grid_end_row(grid);
}

int
results_print(FILE *out, const struct run_request *request,
    const struct command_list *commands, const struct results *results)
{
	struct fields fields = { out,
		.csv = request->count.format == COUNTS_CSV };
	const bool for_people = !request_is_for_programs(request);
	int rc = 0;

	for (size_t c = commands->count > 1; rc == 0 && c < commands->count;
	     c++) {
		const struct result_row blank = { .command =
						      commands->items[c].line,
			.baseline = c > 0 ? commands->items[0].line : NULL,
			.runs = results->rounds };
		struct grid grid = { 0 };

		if (for_people)
			print_heading(out, &grid, &blank);
		for (size_t i = 0; rc == 0 && i < results->nevents; i++) {
			struct result_row row = blank;

			row.measured = &results->events[i];
			rc = fill_row(&row, request, c);
			if (rc == 0 && for_people)
				add_row(&grid, &row,
				    request->target.cgroups.count > 1);
			else if (rc == 0)
				fields_line(&fields, put_row, &row);
		}
		rc |= grid_print(&grid, out);
	}
	return rc;
}
