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
find(struct finding *f, const struct options *options, size_t command)
{
	const struct outcome *before = &f->metric->outcomes[0];
	const struct outcome *after = &f->metric->outcomes[command];
	const struct outcome *worse =
	    after->status > before->status ? after : before;

	f->status = worse->status;
	f->reason = worse->reason;
	f->limit = gate_limit(options, f->metric);
	if (f->reason != NULL)
		return 0;
	if (!statistics_spread(&after->series, &f->spread) ||
	    !statistics_spread(&before->series, &f->baseline_spread))
		return failure_no_memory();
	if (f->baseline != NULL) {
		f->change = statistics_change(&before->series, &after->series);
		f->regression = !isnan(f->limit) &&
		    statistics_exceeds(&f->change, f->limit);
	}
	return 0;
}

static void
put_change(struct fields *out, const struct finding *f)
{
	const enum presence known = or_null(f->reason == NULL);

	field_text(out, "baseline", f->baseline);
	field_real(out, "baseline_mean", known, f->baseline_spread.mean);
	field_real(out, "baseline_stddev", known, f->baseline_spread.deviation);
	field_u64(out, "baseline_outliers", known, f->baseline_spread.outliers);
	field_real(out, "difference", known, f->change.difference);
	field_real(out, "low", known, f->change.low);
	field_real(out, "high", known, f->change.high);
	field_real(out, "percent", known, f->change.percent);
	field_real(out, "percent_low", known, f->change.percent_low);
	field_real(out, "percent_high", known, f->change.percent_high);
	field_text(out, "verdict",
	    f->reason == NULL ? verdicts[f->change.verdict] : "unknown");
	field_real(out, "threshold", FIELD_SET, f->limit);
	field_flag(out, "regression", FIELD_SET, f->regression);
}

static void
put_finding(struct fields *out, const void *item)
{
	const struct finding *f = item;
	const enum presence known = or_null(f->reason == NULL);

	field_text(out, "type", f->baseline != NULL ? "compare" : "repeat");
	field_text(out, "event", f->metric->event);
	field_text(out, "spec", f->metric->spec);
	field_u64(
	    out, "group", or_null(f->metric->group != 0), f->metric->group);
	field_text(out, "scope", scope_name(f->metric->scope));
	field_text(out, "unit", f->metric->unit);
	field_text(out, "cgroup", f->metric->cgroup);
	field_text(out, "status", status_name(f->status));
	field_text(out, "reason", f->reason);
	field_text(out, "command", f->command);
	field_u64(out, "runs", FIELD_SET, f->runs);
	field_real(out, "mean", known, f->spread.mean);
	field_real(out, "stddev", known, f->spread.deviation);
	field_real(out, "min", known, f->spread.least);
	field_real(out, "median", known, f->spread.median);
	field_real(out, "max", known, f->spread.most);
	field_u64(out, "outliers", known, f->spread.outliers);
	if (f->baseline != NULL) {
		put_change(out, f);
		return;
	}
	field_real(out, "low", known, f->spread.low);
	field_real(out, "high", known, f->spread.high);
}

static struct number_text
amount(const struct finding *f, double value)
{
	return number_amount(value, f->metric->unit, fabs(value) < 1e4 ? 1 : 0);
}

static void
add_mean(struct grid *grid, const struct finding *f, const struct spread *s)
{
	grid_add(grid, GRID_RIGHT, "%s%s", status_mark(f->status),
	    amount(f, s->mean).text);
	if (s->mean > 0 && !isnan(s->deviation))
		grid_add(
		    grid, GRID_RIGHT, "%.1f%%", 100 * s->deviation / s->mean);
	else
		grid_skip(grid);
}

static void
add_spread(struct grid *grid, const struct finding *f)
{
	const struct spread *s = &f->spread;

	add_mean(grid, f, s);
	grid_add(grid, GRID_RIGHT, "%s",
	    number_amount(s->least, f->metric->unit, 0).text);
	grid_add(grid, GRID_RIGHT, "%s", amount(f, s->median).text);
	grid_add(grid, GRID_RIGHT, "%s",
	    number_amount(s->most, f->metric->unit, 0).text);
	grid_add(grid, GRID_RIGHT, "%zu", s->outliers);
}

static void
add_change(struct grid *grid, const struct finding *f)
{
	const struct change *c = &f->change;

	add_mean(grid, f, &f->baseline_spread);
	add_mean(grid, f, &f->spread);
	if (c->verdict == VERDICT_NONE) {
		grid_add(grid, GRID_LEFT, "%s", verdicts[VERDICT_NONE]);
	} else {
		const char *verdict =
		    f->regression ? "REGRESSION" : verdicts[c->verdict];

		if (isnan(c->percent_low))
			grid_add(grid, GRID_LEFT, "%s%s %s",
			    c->difference > 0 ? "+" : "",
			    amount(f, c->difference).text, verdict);
		else
			grid_add(
			    grid, GRID_LEFT, "%+.2f%% %s", c->percent, verdict);
		grid_colour(grid,
		    c->verdict == VERDICT_INCREASE ? COLOUR_RED : COLOUR_GREEN);
	}
	if (isnan(c->percent_low))
		grid_add(grid, GRID_LEFT, "%s to %s", amount(f, c->low).text,
		    amount(f, c->high).text);
	else
		grid_add(grid, GRID_LEFT, "%+.2f%% to %+.2f%%", c->percent_low,
		    c->percent_high);
}

static void
add_finding(struct grid *grid, const struct finding *f, bool with_cgroup)
{
	const struct metric *m = f->metric;
	const bool scoped = m->scope != PMC_SCOPE_ALL && f->reason == NULL;

	grid_add(grid, GRID_LEFT, "%s",
	    with_cgroup && m->cgroup != NULL ? m->cgroup : "");
	grid_add(grid, GRID_LEFT, "%s%s%s%s", m->label, scoped ? " (" : "",
	    scoped ? scope_name(m->scope) : "", scoped ? ")" : "");
	if (f->reason != NULL) {
		grid_add(grid, GRID_RIGHT, "%s", status_words(f->status));
		grid_add(grid, GRID_FREE, "(%.*s)",
		    reason_length(f->status, f->reason, m->optional),
		    f->reason);
	} else if (f->baseline != NULL) {
		add_change(grid, f);
	} else {
		add_spread(grid, f);
	}
	grid_end_row(grid);
}

static void
print_heading(FILE *out, struct grid *grid, const struct finding *f)
{
	static const char *const repeated[] = { "mean", "stddev", "min",
		"median", "max", "outliers", NULL };
	static const char *const compared[] = { "A", "stddev", "B", "stddev",
		NULL };

	(void)fprintf(out, "\n%zu run%s of ", f->runs, f->runs == 1 ? "" : "s");
	if (f->baseline != NULL) {
		(void)fputs("each of\n  A: ", out);
		text_put(out, f->baseline, NULL);
	}
	(void)fputs(f->baseline != NULL ? "\n  B: " : "'", out);
	text_put(out, f->command, NULL);
	(void)fputs(f->baseline != NULL ? "\n\n" : "':\n", out);
	grid_skip(grid);
	grid_add(grid, GRID_LEFT, "event");
	for (const char *const *title = f->baseline != NULL ? compared :
							      repeated;
	     *title != NULL; title++)
		grid_add(grid, GRID_RIGHT, "%s", *title);
	if (f->baseline != NULL) {
		grid_add(grid, GRID_LEFT, "B against A");
		grid_add(grid, GRID_LEFT, "95%% interval");
	}
	grid_end_row(grid);
}

int
findings_print(FILE *out, const struct options *options,
    const struct lineup *lineup, const struct results *results)
{
	struct fields fields = { out, .csv = options->format == FORMAT_CSV };
	const bool for_people = !options_for_programs(options);
	int rc = 0;

	for (size_t c = lineup->count > 1; rc == 0 && c < lineup->count; c++) {
		const struct finding blank = { .command = lineup->items[c].line,
			.baseline = c > 0 ? lineup->items[0].line : NULL,
			.runs = results->rounds };
		struct grid grid = { 0 };

		if (for_people)
			print_heading(out, &grid, &blank);
		for (size_t i = 0; rc == 0 && i < results->nmetrics; i++) {
			struct finding f = blank;

			f.metric = &results->metrics[i];
			rc = find(&f, options, c);
			if (rc == 0 && for_people)
				add_finding(
				    &grid, &f, options->cgroups.count > 1);
			else if (rc == 0)
				fields_line(&fields, put_finding, &f);
		}
		rc |= grid_print(&grid, out);
	}
	return rc;
}
