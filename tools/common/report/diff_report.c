#include "common/report/diff_report.h"

#include <math.h>

#include "analysis/util/failure.h"
#include "analysis/view/flat_diff.h"
#include "analysis/view/quality.h"
#include "common/output/message.h"
#include "common/output/terminal.h"
#include "common/report/flat_cells.h"

/* Under a limit, each part that is no real change gets no more rows than this.
 */
enum { LESSER_ROWS = 5 };

/* One event's comparison, being written. */
struct diff_writing {
	const struct flat_options *options;
	struct writer *out;
	size_t columns;
	struct flat_profile flat;
	struct flat_diff diff;
};

static const struct tally *
tally_before(const struct diff_writing *w, uint32_t row)
{
	return flat_tally(&w->flat.baseline, row, w->options->by_total);
}

static const struct tally *
tally_after(const struct diff_writing *w, uint32_t row)
{
	return flat_tally(&w->flat.run, row, w->options->by_total);
}

static bool
is_large_enough(const struct diff_writing *w, const struct row_change *row)
{
	return fabs(row->change.difference) >= w->options->least *
	    (double)(w->diff.by_shares ? w->flat.run.whole.amount :
					 max_u64(w->flat.run.whole.amount,
					     w->flat.baseline.whole.amount));
}

/* An amount of the later run, or by shares the percentage points that it is. */
static struct number_text
size_text(const struct diff_writing *w, double amount)
{
	struct number_text number;

	if (!w->diff.by_shares)
		return flat_amount(&w->flat.run, amount);
	(void)snprintf(number.text, sizeof(number.text), "%.1f pt",
	    100 * amount / (double)w->flat.run.whole.amount);
	return number;
}

static const char *
sign_of(double difference)
{
	return difference > 0 ? "+" : difference < 0 ? "-" : "";
}

static struct number_text
ratio_text(double difference, uint64_t after, bool was_there)
{
	const double percent = 100 * difference / ((double)after - difference);
	struct number_text number;

	if (difference == 0)
		return (struct number_text) { "0%" };
	if (!was_there)
		return (struct number_text) { "new" };
	if (after == 0)
		return (struct number_text) { "gone" };
	(void)snprintf(number.text, sizeof(number.text), "%+.*f%%",
	    fabs(percent) < 9.95 || percent < -99.5, fmax(percent, -99.9));
	return number;
}

static void
add_cost(struct grid *grid, const struct diff_writing *w,
    const struct flat_run *run, const struct tally *tally)
{
	grid_add(grid, GRID_RIGHT, "%s",
	    (w->diff.by_shares ? flat_percent(flat_share(run, tally).value) :
				 flat_amount(run, (double)tally->amount))
		.text);
}

static void
add_headings(struct grid *grid, const struct diff_writing *w)
{
	flat_add_heading(grid, GRID_RIGHT, "Change");
	flat_add_heading(
	    grid, GRID_RIGHT, w->flat.run.model != NOISE_NONE ? "Noise" : "");
	if (grid->width >= COLUMNS_FOR_MOST)
		flat_add_heading(grid, GRID_RIGHT, "%");
	if (grid->width >= COLUMNS_FOR_ALL) {
		flat_add_heading(grid, GRID_RIGHT, "Before");
		flat_add_heading(grid, GRID_RIGHT, "After");
	}
	flat_add_key_headings(grid, &w->flat);
}

static void
add_row(struct grid *grid, const struct diff_writing *w,
    const struct row_change *row)
{
	const struct tally *before = tally_before(w, row->row);
	const struct tally *after = tally_after(w, row->row);
	const struct tally_change *change = &row->change;

	grid_add(grid, GRID_RIGHT, "%s%s", sign_of(change->difference),
	    size_text(w, fabs(change->difference)).text);
	if (change->verdict >= TALLY_GREW)
		grid_colour(grid,
		    change->verdict == TALLY_GREW ? COLOUR_RED : COLOUR_GREEN);
	if (w->flat.run.model != NOISE_NONE)
		grid_add(grid, GRID_RIGHT, "\u00b1%s",
		    size_text(w, change->margin).text);
	else
		grid_skip(grid);
	grid_colour(grid, COLOUR_FAINT);
	if (grid->width >= COLUMNS_FOR_MOST)
		grid_add(grid, GRID_RIGHT, "%s",
		    ratio_text(
			change->difference, after->amount, before->amount != 0)
			.text);
	if (grid->width >= COLUMNS_FOR_ALL) {
		add_cost(grid, w, &w->flat.baseline, before);
		add_cost(grid, w, &w->flat.run, after);
	}
	flat_add_key(grid, &w->flat, row->row, "");
}

/* The rows from *next on that have this verdict or a stronger one. */
static int
print_part(const struct diff_writing *w, size_t *next,
    enum tally_verdict verdict, const char *title)
{
	const uint32_t limit = w->options->limit;
	const size_t most = limit == 0 ? SIZE_MAX :
	    verdict == TALLY_GREW      ? limit :
					 min_u64(limit, LESSER_ROWS);
	const struct row_change *rows = w->diff.rows + *next;
	FILE *out = writer_flush(w->out);
	struct grid grid = { .width = w->columns };
	size_t count = 0, shown = 0;
	int status;

	while (*next + count < w->diff.count &&
	    rows[count].change.verdict >= verdict)
		count++;
	*next += count;
	if (count == 0 && verdict != TALLY_GREW)
		return 0;
	(void)fputc('\n', out);
	if (count == 0)
		flat_put_paragraph(out, w->columns, "%s: none", title);
	else
		flat_put_paragraph(
		    out, w->columns, "%s: %s", title, number_count(count).text);
	for (; shown < min_u64(count, most) && is_large_enough(w, &rows[shown]);
	     shown++) {
		if (shown == 0)
			add_headings(&grid, w);
		add_row(&grid, w, &rows[shown]);
	}
	status = grid_print(&grid, out);
	if (shown == most && shown < count)
		flat_put_paragraph(out, w->columns,
		    "  and %s more; --limit 0 lists all",
		    number_count(count - shown).text);
	return status;
}

static void
print_wholes(const struct diff_writing *w)
{
	const struct flat_run *before = &w->flat.baseline,
			      *after = &w->flat.run;
	const struct tally_change *change = &w->diff.whole;
	FILE *out = writer_flush(w->out);

	flat_put_paragraph(out, w->columns, "%s: %s before, %s after",
	    after->event, flat_whole(before).text, flat_whole(after).text);
	if (!w->diff.same_unit)
		flat_put_paragraph(out, w->columns,
		    "The two are in different units, so shares are compared.");
	else
		flat_put_paragraph(out, w->columns, "The whole: %s%s (%s), %s",
		    sign_of(change->difference),
		    flat_amount(after, fabs(change->difference)).text,
		    ratio_text(change->difference, after->whole.amount,
			before->whole.amount != 0)
			.text,
		    change->verdict == TALLY_NOISE ? "within noise" :
						     "beyond noise");
}

static int
print_diff(const struct diff_writing *w)
{
	size_t next = 0;

	print_wholes(w);
	if (print_part(w, &next, TALLY_GREW,
		w->options->by_total ? "Changed in total" : "Changed") < 0 ||
	    print_part(w, &next, TALLY_WITH_WHOLE,
		"Changed only along with the whole") < 0 ||
	    print_part(w, &next, TALLY_NOISE,
		w->flat.run.model == NOISE_NONE ? "Unchanged" :
						  "Within noise") < 0)
		return -1;
	return 0;
}

static void
put_diff_json(const struct diff_writing *w)
{
	static const char *const verdicts[] = { [TALLY_NOISE] = "noise",
		[TALLY_WITH_WHOLE] = "with_whole",
		[TALLY_GREW] = "grew",
		[TALLY_SHRANK] = "shrank" };
	const struct flat_run *before = &w->flat.baseline,
			      *after = &w->flat.run;
	struct json json = { .out = w->out };
	size_t left = w->options->limit != 0 ? w->options->limit : SIZE_MAX;

	for (size_t i = 0; i < w->diff.count && left > 0; i++) {
		const struct row_change *row = &w->diff.rows[i];

		if (!is_large_enough(w, row))
			continue;
		left--;
		flat_open_json(
		    &json, &w->flat, row->row, flat_groupings[w->flat.by].name);
		json_text(
		    json_key(&json, "verdict"), verdicts[row->change.verdict]);
		json_double(
		    json_key(&json, "change"), round(row->change.difference));
		json_double(
		    json_key(&json, "noise"), round(row->change.margin));
		flat_put_cost_json(&json, after,
		    flat_tally(after, row->row, false),
		    flat_tally(after, row->row, true));
		json_open(json_key(&json, "baseline"), '{');
		flat_put_cost_json(&json, before,
		    flat_tally(before, row->row, false),
		    flat_tally(before, row->row, true));
		json_close(&json, '}');
		flat_close_json(&json);
	}
}

static int
write_pair(const struct flat_source *before, const struct flat_source *after,
    struct writer *out)
{
	const struct flat_options *options = &after->report->options.flat;
	struct diff_writing w = { options, out, terminal_columns(out->stream),
		.flat.by = options->by };
	int status = 0;

	if (flat_profile_add(&w.flat, before) < 0 ||
	    flat_profile_add(&w.flat, after) < 0 ||
	    flat_diff_find(&w.diff, &w.flat, options) < 0)
		status = -1;
	else if (options->json)
		put_diff_json(&w);
	else
		status = print_diff(&w);
	free(w.diff.rows);
	flat_profile_free(&w.flat);
	return status;
}

static int
write_pairs(const struct report *report, const struct pairing *pairing,
    struct writer *out)
{
	size_t written = 0;

	for (size_t place = 0; place < report->baseline->nseries; place++) {
		const uint32_t i = report_series_at(report->baseline, place);
		const struct flat_source before = { report->baseline, i,
			pairing, true };
		const struct flat_source after = { report,
			pairing->series_of[i], pairing, false };

		if (after.series == PROFILE_NONE ||
		    (report->series[after.series].samples == 0 &&
			report->baseline->series[i].samples == 0))
			continue;
		if (written++ > 0 && !report->options.flat.json)
			put_char(out, '\n');
		if (write_pair(&before, &after, out) < 0)
			return -1;
	}
	if (written != 0)
		return 0;
	return failure_set(FAILURE_BAD_INPUT, "there is nothing to compare: %s",
	    pairing->notes.count != 0 ? pairing->notes.lines[0] :
					"neither recording has samples");
}

/* What cannot be compared goes before the later run's own notes. */
static int
put_quality(
    const struct report *report, struct notes *notes, struct writer *out)
{
	struct report noted = *report;

	for (size_t i = 0; i < report->notes.count; i++)
		note(notes, "%s", report->notes.lines[i]);
	noted.notes = *notes;
	quality_put_json(&noted, out);
	return notes->failed ? failure_no_memory() : 0;
}

static void
print_notes(const struct report *report, const struct notes *notes, FILE *out)
{
	const size_t columns = terminal_columns(out);

	(void)fputc('\n', out);
	flat_put_notes(out, columns, notes, "");
	flat_put_notes(out, columns, &report->baseline->notes, "before: ");
	flat_put_notes(out, columns, &report->notes, "after: ");
}

static int
write_diff(const struct report *report, struct writer *out)
{
	struct pairing pairing;
	int status = pairing_find(&pairing, report);

	if (status == 0)
		status = write_pairs(report, &pairing, out);
	if (status == 0 && report->options.flat.json)
		status = put_quality(report, &pairing.notes, out);
	else if (status == 0 && !report->options.flat.quiet)
		print_notes(report, &pairing.notes, writer_flush(out));
	pairing_free(&pairing);
	return status;
}

const struct report_format format_diff = {
	.name = "diff",
	.help = "a table of what changed",
	.settings = FORMAT_USES_FRAMES | FORMAT_USES_BASELINE,
	.shows_notes = true,
	.write = write_diff,
};
