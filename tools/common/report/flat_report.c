#include "common/report/flat_report.h"

#include "analysis/util/failure.h"
#include "analysis/view/quality.h"
#include "common/output/terminal.h"
#include "common/report/data_report.h"
#include "common/report/flat_cells.h"
#include "common/report/flat_table.h"
#include "common/report/tree_table.h"

enum { ROOTS_MAX = 16, BRIEF_ROWS = 10 };

/* The report being written. */
struct flat_writing {
	const struct report *report;
	const struct flat_options *options;
	struct writer *out;
	size_t columns;
	struct flat_profile *flats; /* by series; empty if it has no samples */
	bool exact;    /* some row has just the name of the focus */
	size_t tables; /* written so far */
};

static size_t
count_matches(const struct flat_writing *w, bool exact, const char **example)
{
	size_t most = 0;

	for (size_t i = 0; i < w->report->nseries; i++) {
		const struct flat_rows *rows = &w->flats[i].rows;
		size_t count = 0;

		for (size_t row = 0; row < rows->count; row++)
			if (call_tree_matches(
				&rows->keys[row], w->options->focus, exact) &&
			    count++ == 0)
				*example = rows->keys[row].name;
		most = max_u64(most, count);
	}
	return most;
}

static int
resolve_focus(struct flat_writing *w)
{
	const struct flat_grouping *grouping = &flat_groupings[w->options->by];
	const char *example = NULL;
	size_t count;

	if ((w->exact = count_matches(w, true, &example) != 0))
		return 0;
	count = count_matches(w, false, &example);
	if (count == 0)
		return failure_set(FAILURE_USAGE,
		    "no sampled %s has \"%s\" in its name; the plain report lists them%s",
		    w->options->by == BY_OBJECT ? "object" : "function",
		    w->options->focus,
		    w->options->by == BY_OBJECT ?
			"" :
			", and with --inline those that were inlined too");
	if (count > ROOTS_MAX)
		return failure_set(FAILURE_USAGE,
		    "%zu %s have \"%s\" in their names, such as %s; give more of the name",
		    count, grouping->plural, w->options->focus, example);
	return 0;
}

static FILE *
begin_table(struct flat_writing *w)
{
	/* A brief report follows the output of the measured command. */
	if (w->tables++ > 0 || w->options->brief)
		put_char(w->out, '\n');
	return writer_flush(w->out);
}

static int
write_tree(struct flat_writing *w, uint32_t series)
{
	const struct flat_source source = { w->report, series, NULL, false };
	struct flat_profile *flat = &w->flats[series];
	const char *focus = w->options->focus;
	bool *roots = calloc(flat->rows.count + 1, sizeof(*roots));
	struct call_tree tree;
	int status;

	if (roots == NULL)
		return failure_no_memory();
	for (size_t row = 0; focus != NULL && row < flat->rows.count; row++)
		roots[row] =
		    call_tree_matches(&flat->rows.keys[row], focus, w->exact);
	status = call_tree_build(
	    &tree, flat, &source, w->options, focus != NULL ? roots : NULL);
	if (status == 0 && tree.count != 0)
		status = w->options->json ?
		    tree_table_put_json(w->out, flat, &tree, w->options) :
		    tree_table_print(
			begin_table(w), w->columns, flat, &tree, w->options);
	call_tree_free(&tree);
	free(roots);
	return status;
}

static int
write_series(struct flat_writing *w, uint32_t series)
{
	const struct flat_profile *flat = &w->flats[series];

	if (flat->run.whole.samples == 0)
		return 0;
	if (w->options->shape != SHAPE_FLAT)
		return write_tree(w, series);
	if (w->options->json)
		return flat_table_put_json(w->out, flat, w->options);
	return flat_table_print(begin_table(w), w->columns, flat, w->options);
}

static bool
lacks_lines(const struct flat_writing *w)
{
	for (size_t i = 0; i < w->report->nseries; i++)
		for (size_t row = 0; row < w->flats[i].rows.count; row++)
			if (w->flats[i].rows.keys[row].file != NULL)
				return false;
	return w->options->by == BY_LINE && w->tables > 0;
}

static void
print_notes(struct flat_writing *w)
{
	const bool no_lines = lacks_lines(w);
	FILE *out = begin_table(w);
	bool margins = false, waits = false;

	for (size_t i = 0; i < w->report->nseries; i++) {
		margins |= w->flats[i].run.sampled;
		waits |= w->flats[i].run.model == NOISE_WAITS;
	}
	if (margins && !w->options->brief)
		flat_put_paragraph(out, w->columns, FLAT_MARGIN_NOTE);
	if (waits)
		flat_put_paragraph(out, w->columns,
		    "a wait is time blocked or preempted, and is charged to its innermost user frame");
	if (no_lines)
		flat_put_paragraph(out, w->columns,
		    "no source lines were found; build with -g, and keep the binaries");
	flat_put_notes(out, w->columns, &w->report->notes, "");
}

static int
write_all(struct flat_writing *w)
{
	const struct report *report = w->report;

	if (report->profile->data != NULL &&
	    data_report_check(report->profile) < 0)
		return -1;
	for (uint32_t i = 0; i < report->nseries; i++) {
		const struct flat_source source = { report, i, NULL, false };

		w->flats[i].by = w->options->by;
		if (report->series[i].samples != 0 &&
		    flat_profile_add(&w->flats[i], &source) < 0)
			return -1;
	}
	if (w->options->focus != NULL && resolve_focus(w) < 0)
		return -1;
	for (uint32_t i = 0; i < report->nseries; i++)
		if (write_series(w, report_series_at(report, i)) < 0)
			return -1;
	if (w->options->json)
		quality_put_json(report, w->out);
	else if (!w->options->quiet)
		print_notes(w);
	return 0;
}

static int
write_flat(const struct report *report, struct writer *out)
{
	struct flat_writing w = { report, &report->options.flat, out,
		terminal_columns(out->stream),
		.flats = calloc(report->nseries + 1, sizeof(*w.flats)) };
	int status;

	if (w.flats == NULL)
		return failure_no_memory();
	status = write_all(&w);
	for (size_t i = 0; i < report->nseries; i++)
		flat_profile_free(&w.flats[i]);
	free(w.flats);
	return status;
}

const struct report_format format_flat = {
	.name = "report",
	.help = "a table of what is hottest",
	.settings = FORMAT_USES_FRAMES,
	.shows_notes = true,
	.write = write_flat,
};

int
flat_report_request_brief(struct report_request *request)
{
	request->flat =
	    (struct flat_options) { .limit = BRIEF_ROWS, .brief = true };
	return report_request_add_output(
	    request, &format_flat, "-", "the report");
}
