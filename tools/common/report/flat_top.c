#include "common/report/flat_top.h"

#include <errno.h>

#include "analysis/util/failure.h"
#include "analysis/view/quality.h"
#include "common/output/terminal.h"
#include "common/report/flat_cells.h"
#include "common/report/flat_table.h"
#include "common/report/outputs.h"

/* The title, the headings and the line for the rest. */
enum { LINES_BESIDE_ROWS = 3, BRIEF_PRINTED_ROWS = 25 };

struct flat_top {
	struct flat_options options;
	/* For each event that has samples, BY_COUNT tables; some stay empty. */
	struct flat_profile *flats;
	size_t nevents;
	size_t event; /* the one on the screen, modulo their number */
	bool has_lines;
	struct notes notes;
	char *quality; /* its line of JSON */
};

static void *
create(const struct report_request *request,
    const struct report_options *reporting)
{
	struct flat_top *top = malloc(sizeof(*top));

	(void)request;
	if (top == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	*top = (struct flat_top) { reporting->flat,
		.has_lines = reporting->lines };
	return top;
}

static void
forget(struct flat_top *top)
{
	for (size_t i = 0; i < top->nevents * BY_COUNT; i++)
		flat_profile_free(&top->flats[i]);
	free(top->flats);
	notes_free(&top->notes);
	free(top->quality);
	top->flats = NULL;
	top->nevents = 0;
	top->notes = (struct notes) { 0 };
	top->quality = NULL;
}

static int
take_quality(struct flat_top *top, const struct report *report)
{
	size_t size;
	FILE *stream = open_memstream(&top->quality, &size);
	struct writer out;

	if (stream == NULL)
		return failure_no_memory();
	writer_start(&out, stream);
	quality_put_json(report, &out);
	for (size_t i = 0; !top->options.quiet && i < report->notes.count; i++)
		note(&top->notes, "%s", report->notes.lines[i]);
	return fclose(writer_flush(&out)) == 0 && !top->notes.failed ?
	    0 :
	    failure_no_memory();
}

static bool
can_show(const struct flat_top *top, enum flat_by by)
{
	return by != BY_LINE || top->has_lines;
}

static int
take(void *state, const struct report *report, bool on_screen)
{
	struct flat_top *top = state;

	forget(top);
	top->flats =
	    calloc(report->nseries * BY_COUNT + 1, sizeof(*top->flats));
	if (top->flats == NULL)
		return failure_no_memory();
	for (size_t place = 0; place < report->nseries; place++) {
		const uint32_t i = report_series_at(report, place);
		const struct flat_source source = { report, i, NULL, false };
		struct flat_profile *flats =
		    &top->flats[top->nevents * BY_COUNT];

		if (report->series[i].samples == 0)
			continue;
		top->nevents++;
		for (enum flat_by by = 0; by < BY_COUNT; by++) {
			flats[by].by = by;
			if ((on_screen ? can_show(top, by) :
					 by == top->options.by) &&
			    flat_profile_add(&flats[by], &source) < 0)
				return -1;
		}
	}
	return take_quality(top, report);
}

static const struct flat_profile *
table_of(const struct flat_top *top, size_t event)
{
	return &top->flats[event % top->nevents * BY_COUNT + top->options.by];
}

/* A closed pipe is its reader's way to quit. */
static int
end_frame(FILE *stream)
{
	(void)fflush(stream);
	if (ferror(stream) == 0 || errno != EPIPE)
		return output_flush(stream);
	clearerr(stream);
	return 1;
}

static int
print_json(const struct flat_top *top, FILE *stream)
{
	struct flat_options options = top->options;
	struct writer out;

	options.brief = false;
	writer_start(&out, stream);
	for (size_t i = 0; i < top->nevents; i++)
		if (flat_table_put_json(&out, table_of(top, i), &options) < 0)
			return -1;
	put_string(&out, top->quality);
	return end_frame(writer_flush(&out));
}

static int
print_frame(void *state, FILE *out)
{
	const struct flat_top *top = state;
	const size_t columns = terminal_columns(out);
	struct flat_options options = top->options;

	if (options.brief)
		options.limit = BRIEF_PRINTED_ROWS;
	if (top->options.json)
		return print_json(top, out);
	if (top->nevents == 0)
		(void)fputs("no samples\n", out);
	for (size_t i = 0; i < top->nevents; i++)
		if (flat_table_print(out, columns, table_of(top, i), &options) <
		    0)
			return -1;
	flat_put_notes(out, columns, &top->notes, "");
	(void)fputc('\n', out);
	return end_frame(out);
}

/* Below the title and the headings, each row starts with its share. */
static void
draw_lines(struct screen *screen, char *text, unsigned room)
{
	bool headed = false;

	for (unsigned row = 0; row < room && text != NULL; row++) {
		const char *line = strsep(&text, "\n");
		const char *word = line + strspn(line, " >");
		const bool heading = !headed &&
		    (strncmp(word, "Self ", 5) == 0 ||
			strncmp(word, "Total ", 6) == 0);
		const double percent = headed ? strtod(word, NULL) : 0;

		screen_put(screen, row, line,
		    heading ? SCREEN_COLOUR_HEADING : top_colour(percent));
		headed |= heading;
	}
}

static int
draw_table(const struct flat_top *top, struct screen *screen, unsigned width,
    unsigned room)
{
	struct flat_options options = top->options;
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int status;

	if (out == NULL)
		return failure_no_memory();
	options.brief = true;
	options.limit = (uint32_t)max_u64(excess(room, LINES_BESIDE_ROWS), 1);
	if (top->options.limit != 0)
		options.limit =
		    (uint32_t)min_u64(options.limit, top->options.limit);
	status =
	    flat_table_print(out, width, table_of(top, top->event), &options);
	if (fclose(out) != 0)
		status = failure_no_memory();
	if (status == 0)
		draw_lines(screen, text, room);
	free(text);
	return status;
}

static int
draw(void *state, struct screen *screen, const struct top_controls *controls)
{
	const struct flat_top *top = state;
	unsigned width, height, notes, room;
	char keys[128];

	screen_clear(screen, &width, &height);
	notes = (unsigned)min_u64(top->notes.count, top_notes_room(height));
	room = (unsigned)excess(height, notes + 1);
	if (top->nevents == 0)
		screen_put(screen, 0, "no samples", SCREEN_COLOUR_NONE);
	else if (draw_table(top, screen, width, room) < 0)
		return -1;
	for (unsigned i = 0; i < notes; i++)
		screen_put(
		    screen, room + i, top->notes.lines[i], SCREEN_COLOUR_NONE);
	(void)snprintf(keys, sizeof(keys),
	    "[%s] q quit, space pause, a accumulate, b by, s sort%s",
	    top_state_name(controls), top->nevents > 1 ? ", e event" : "");
	screen_put(screen, room + notes, keys, SCREEN_COLOUR_HEADING);
	screen_show(screen);
	return 0;
}

static void
take_key(void *state, struct top_controls *controls, int key)
{
	struct flat_top *top = state;

	if (key == 'a')
		controls->accumulate = !controls->accumulate;
	else if (key == 'e')
		top->event++;
	else if (key == 's')
		top->options.by_total = !top->options.by_total;
	else if (key == 'b')
		do
			top->options.by = (top->options.by + 1) % BY_COUNT;
		while (!can_show(top, top->options.by));
}

static void
release(void *state)
{
	forget(state);
	free(state);
}

const struct top_display flat_top_display = {
	.interval_ns = 2 * NS_PER_SECOND,
	.create = create,
	.take = take,
	.print = print_frame,
	.draw = draw,
	.key = take_key,
	.free = release,
};
