#include "common/repeat/print.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "analysis/util/failure.h"
#include "analysis/util/number_text.h"
#include "analysis/util/text.h"
#include "common/count/metric_print.h"
#include "common/output/fields.h"
#include "common/output/grid.h"
#include "common/output/message.h"
#include "common/repeat/markdown.h"
#include "common/repeat/threshold.h"

static const char *const verdicts[] = { [VERDICT_NONE] = "no difference found",
	[VERDICT_INCREASE] = "increase",
	[VERDICT_DECREASE] = "decrease" };

/* The cells go to a grid, or straight to a stream as Markdown. */
struct result_table {
	struct grid grid;
	FILE *markdown; /* or NULL */
};

static void add_cell(struct result_table *table, enum grid_align align,
    const char *format, ...) PRINTF_LIKE(3, 4);

static void
add_cell(
    struct result_table *table, enum grid_align align, const char *format, ...)
{
	char text[PMCI_ERROR_TEXT_MAX];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	if (table->markdown == NULL) {
		grid_add(&table->grid, align, "%s", text);
		return;
	}
	(void)fputs("| ", table->markdown);
	markdown_put_text(table->markdown, text);
	(void)fputc(' ', table->markdown);
}

static void
end_row(struct result_table *table)
{
	if (table->markdown != NULL)
		(void)fputs("|\n", table->markdown);
	else
		grid_end_row(&table->grid);
}

static int
fill_row(struct result_row *row, const struct run_request *request,
    const struct results *results, size_t command)
{
	const struct command_runs *before = &row->measured->by_command[0];
	const struct command_runs *after = &row->measured->by_command[command];
	const struct command_runs *worse =
	    after->status > before->status ? after : before;

	row->status = worse->status;
	row->reason = worse->reason;
	row->before = before;
	row->after = after;
	row->has_figures = row->status <= COUNT_INCOMPLETE;
	row->limit = threshold_of(request, results, row->measured);
	if (!row->has_figures)
		return 0;
	if (!statistics_spread(&after->series, &row->spread) ||
	    !statistics_spread(&before->series, &row->baseline_spread))
		return failure_no_memory();
	if (row->baseline != NULL && row->reason == NULL) {
		row->change = results_change(results, row->measured, command);
		row->regression = !isnan(row->limit) &&
		    statistics_exceeds(&row->change, row->limit);
		/* Two peaks at the floor look alike, however they differ. */
		if (before->at_most && after->at_most &&
		    row->change.verdict == VERDICT_NONE)
			row->reason = "both peaks are too small to measure";
	}
	return 0;
}

static void
put_change(struct fields *out, const struct result_row *row)
{
	const enum presence known = or_null(row->reason == NULL);
	const enum presence measured = or_null(row->has_figures);

	field_text(out, "baseline", row->baseline);
	field_real(out, "baseline_mean", measured, row->baseline_spread.mean);
	field_real(
	    out, "baseline_stddev", measured, row->baseline_spread.deviation);
	field_u64(
	    out, "baseline_outliers", measured, row->baseline_spread.outliers);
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
	const enum presence known = or_null(row->has_figures);

	field_text(out, "type", row->baseline != NULL ? "compare" : "repeat");
	field_text(out, "event", row->measured->event);
	field_text(out, "spec", row->measured->spec);
	field_u64(out, "group", or_null(row->measured->group != 0),
	    row->measured->group);
	field_text(out, "scope", scope_name(row->measured->scope));
	field_text(out, "unit", row->measured->unit);
	field_text(out, "cgroup", row->measured->cgroup);
	field_text(out, "status", status_name(row->status));
	field_text(out, "reason",
	    row->reason == NULL && out->csv ? row->after->left_out :
					      row->reason);
	if (!out->csv)
		field_flag(out, "metric",
		    or_absent(row->measured->metric != NULL), true);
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
	field_real(out, "low", or_null(row->reason == NULL), row->spread.low);
	field_real(out, "high", or_null(row->reason == NULL), row->spread.high);
}

/* With the fields that peak memory and saved results call for. */
static void
put_longer_row(struct fields *out, const void *item)
{
	const struct result_row *row = item;

	put_row(out, item);
	field_flag(out, "at_most", FIELD_SET, row->after->at_most);
	if (row->baseline == NULL)
		return;
	field_flag(out, "baseline_at_most", FIELD_SET, row->before->at_most);
	field_u64(out, "baseline_runs", FIELD_SET, row->before->series.count);
	field_flag(out, "interleaved", FIELD_SET, row->interleaved);
}

static struct number_text
rounded(const struct result_row *row, double value, int decimals)
{
	if (row->measured->metric != NULL)
		return metric_amount(value, row->measured->unit);
	if (strcmp(row->measured->unit, PEAK_MEMORY_UNIT) == 0)
		return number_amount(value / (1 << 20), "MiB", decimals);
	return number_amount(value, row->measured->unit, decimals);
}

static struct number_text
amount(const struct result_row *row, double value)
{
	return rounded(row, value, fabs(value) < 1e4 ? 1 : 0);
}

static void
add_mean(struct result_table *table, const struct result_row *row,
    const struct command_runs *runs, const struct spread *s)
{
	/* An input that is too low may move a metric either way. */
	const bool either_way =
	    row->measured->metric != NULL && runs->status == COUNT_INCOMPLETE;

	add_cell(table, GRID_RIGHT, "%s%s",
	    runs->at_most && runs->reason == NULL ?
		"<" :
		status_mark(either_way ? COUNT_SCALED : runs->status),
	    amount(row, s->mean).text);
	if (s->mean > 0 && !isnan(s->deviation))
		add_cell(
		    table, GRID_RIGHT, "%.1f%%", 100 * s->deviation / s->mean);
	else
		add_cell(table, GRID_LEFT, "%s", "");
}

static void
add_spread(struct result_table *table, const struct result_row *row)
{
	const struct spread *s = &row->spread;

	add_mean(table, row, row->after, s);
	add_cell(table, GRID_RIGHT, "%s", rounded(row, s->least, 0).text);
	add_cell(table, GRID_RIGHT, "%s", amount(row, s->median).text);
	add_cell(table, GRID_RIGHT, "%s", rounded(row, s->most, 0).text);
	add_cell(table, GRID_RIGHT, "%zu", s->outliers);
}

static void
add_change(struct result_table *table, const struct result_row *row)
{
	const struct change *c = &row->change;

	add_mean(table, row, row->before, &row->baseline_spread);
	add_mean(table, row, row->after, &row->spread);
	if (row->reason != NULL) {
		add_cell(table, GRID_LEFT, "no verdict");
		if (table->markdown != NULL)
			add_cell(table, GRID_LEFT, "%s", "");
		return;
	}
	if (c->verdict == VERDICT_NONE) {
		add_cell(table, GRID_LEFT, "%s", verdicts[VERDICT_NONE]);
	} else {
		const char *verdict =
		    row->regression ? "REGRESSION" : verdicts[c->verdict];

		if (isnan(c->percent_low))
			add_cell(table, GRID_LEFT, "%s%s %s",
			    c->difference > 0 ? "+" : "",
			    amount(row, c->difference).text, verdict);
		else
			add_cell(table, GRID_LEFT, "%+.2f%% %s", c->percent,
			    verdict);
		if (table->markdown == NULL)
			grid_colour(&table->grid,
			    (c->verdict == VERDICT_INCREASE) !=
				    (row->measured->metric != NULL &&
					row->measured->metric->row
					    ->rise_is_good) ?
				COLOUR_RED :
				COLOUR_GREEN);
	}
	if (isnan(c->percent_low))
		add_cell(table, GRID_LEFT, "%s to %s", amount(row, c->low).text,
		    amount(row, c->high).text);
	else
		add_cell(table, GRID_LEFT, "%+.2f%% to %+.2f%%", c->percent_low,
		    c->percent_high);
}

static void
add_row(
    struct result_table *table, const struct result_row *row, bool with_cgroup)
{
	const struct event_results *m = row->measured;
	const bool scoped = m->scope != PMC_SCOPE_ALL && row->has_figures;

	if (table->markdown == NULL)
		add_cell(table, GRID_LEFT, "%s",
		    with_cgroup && m->cgroup != NULL ? m->cgroup : "");
	add_cell(table, GRID_LEFT, "%s%s%s%s", m->label, scoped ? " (" : "",
	    scoped ? scope_name(m->scope) : "", scoped ? ")" : "");
	if (!row->has_figures) {
		add_cell(table, GRID_RIGHT, "%s", status_words(row->status));
		add_cell(table, GRID_FREE, "(%.*s)",
		    reason_length(row->status, row->reason, m->optional),
		    row->reason);
	} else if (row->baseline != NULL) {
		add_change(table, row);
	} else {
		add_spread(table, row);
	}
	if (row->status == COUNT_INCOMPLETE)
		add_cell(table, GRID_FREE, "(%s)", status_words(row->status));
	end_row(table);
}

static void
print_commands(FILE *out, const struct result_row *row, bool markdown)
{
	const char *const lines[] = { row->baseline, row->command };

	(void)fprintf(
	    out, "\n%zu run%s of ", row->runs, row->runs == 1 ? "" : "s");
	if (row->baseline == NULL && markdown) {
		markdown_put_code(out, row->command);
		(void)fputs(":\n\n", out);
		return;
	}
	if (row->baseline == NULL) {
		(void)fputc('\'', out);
		text_put(out, row->command, NULL);
		(void)fputs("':\n", out);
		return;
	}
	(void)fputs(row->interleaved ?
		"each of\n" :
		"B, against saved runs of A (not interleaved)\n",
	    out);
	for (size_t i = 0; i < nitems(lines); i++) {
		(void)fprintf(out, "%s %c: ", markdown ? "-" : " ", "AB"[i]);
		if (markdown)
			markdown_put_code(out, lines[i]);
		else
			text_put(out, lines[i], NULL);
		(void)fputc('\n', out);
	}
	(void)fputc('\n', out);
}

static void
print_heading(
    FILE *out, struct result_table *table, const struct result_row *row)
{
	static const char *const repeated[] = { "mean", "stddev", "min",
		"median", "max", "outliers", NULL };
	static const char *const compared[] = { "A", "stddev", "B", "stddev",
		NULL };

	print_commands(out, row, table->markdown != NULL);
	if (table->markdown == NULL)
		grid_skip(&table->grid);
	add_cell(table, GRID_LEFT, "event");
	for (const char *const *title = row->baseline != NULL ? compared :
								repeated;
	     *title != NULL; title++)
		add_cell(table, GRID_RIGHT, "%s", *title);
	if (row->baseline != NULL) {
		add_cell(table, GRID_LEFT, "B against A");
		add_cell(table, GRID_LEFT, "95%% interval");
	} else if (table->markdown != NULL) {
		add_cell(table, GRID_LEFT, "%s", "");
	}
	end_row(table);
	if (table->markdown != NULL)
		(void)fprintf(out, "|---|--:|--:|--:|--:|%s|\n",
		    row->baseline != NULL ? "---|---" : "--:|--:|---");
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
			.runs = results->rounds,
			.interleaved = results->design.paired };
		struct result_table table = {
			.markdown = request->repeat.markdown ? out : NULL
		};
		bool floored = false;

		if (for_people)
			print_heading(out, &table, &blank);
		for (size_t i = 0; rc == 0 && i < results->nevents; i++) {
			struct result_row row = blank;

			row.measured = &results->events[i];
			rc = fill_row(&row, request, results, c);
			floored |= row.before->at_most || row.after->at_most;
			if (rc == 0 && for_people)
				add_row(&table, &row,
				    request->target.cgroups.count > 1);
			else if (rc == 0)
				fields_line(&fields,
				    request->repeat.peak_memory ?
					put_longer_row :
					put_row,
				    &row);
		}
		rc |= grid_print(&table.grid, out);
		if (for_people && floored)
			(void)fprintf(out,
			    "\nPeaks below %.0f MiB cannot be measured, and count as that much.\n",
			    (double)results->memory_floor / (1 << 20));
	}
	return rc;
}
