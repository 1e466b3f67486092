#include "common/report/freebsd_top.h"

#include <sys/ttydefaults.h>

#include "analysis/format/top.h"
#include "analysis/util/failure.h"
#include "common/report/outputs.h"

#define DEFAULT_THRESHOLD 0.5

enum { PLAIN_WIDTH = 132 };

struct freebsd_top {
	struct top_snapshot *shown;
	struct top_view view;
	bool mode_asked;       /* the last key was `c' */
	struct screen *screen; /* while it is being drawn */
	unsigned row;
};

static void *
create(const struct report_request *request,
    const struct report_options *reporting)
{
	struct freebsd_top *top = malloc(sizeof(*top));

	if (top == NULL)
		(void)failure_no_memory();
	else
		*top = (struct freebsd_top) {
			.view = { .merged = true,
			    .callers = reporting->depth > 1,
			    .leaf = reporting->leaf,
			    .skip_links = request->skip_links,
			    .threshold = request->has_threshold ?
				request->threshold :
				DEFAULT_THRESHOLD }
		};
	return top;
}

static int
take(void *state, const struct report *report, bool on_screen)
{
	struct freebsd_top *top = state;

	top_snapshot_free(top->shown);
	top->shown = top_snapshot_take(report, on_screen, top->view.leaf);
	return top->shown != NULL ? 0 : -1;
}

static void
print_line(void *arg, const char *text, double share)
{
	(void)share;
	put_string(arg, text);
	put_char(arg, '\n');
}

static int
print_frame(void *state, FILE *stream)
{
	struct freebsd_top *top = state;
	struct writer out;

	writer_start(&out, stream);
	top->view.width = PLAIN_WIDTH;
	top->view.height = UINT32_MAX;
	if (top_snapshot_draw(top->shown, &top->view, print_line, &out) < 0)
		return -1;
	put_char(&out, '\n');
	for (size_t i = 0; top_snapshot_note(top->shown, i) != NULL; i++)
		print_line(&out, top_snapshot_note(top->shown, i), 0);
	put_string(&out, "---\n");
	return output_flush(writer_flush(&out));
}

static void
draw_line(void *arg, const char *text, double share)
{
	struct freebsd_top *top = arg;

	screen_put(top->screen, top->row, text,
	    top->row == 2 ? SCREEN_COLOUR_HEADING : top_colour(share));
	top->row++;
}

static void
draw_keys(const struct freebsd_top *top, const struct top_controls *controls,
    unsigned row)
{
	char text[128];

	(void)snprintf(text, sizeof(text), "[%s] %s", top_state_name(controls),
	    top->mode_asked ?
		"d delta, a accumulate" :
		"q quit, space pause, n view, p event, m merge, A I f, c mode");
	screen_put(top->screen, row, text, SCREEN_COLOUR_HEADING);
}

static int
draw(void *state, struct screen *screen, const struct top_controls *controls)
{
	struct freebsd_top *top = state;
	unsigned height, notes = 0;

	top->screen = screen;
	screen_clear(screen, &top->view.width, &height);
	while (top_snapshot_note(top->shown, notes) != NULL &&
	    notes < top_notes_room(height))
		notes++;
	top->view.height = height > notes + 4 ? height - notes - 1 : height;
	top->row = 0;
	if (top_snapshot_draw(top->shown, &top->view, draw_line, top) < 0)
		return -1;
	if (top->view.height < height) {
		for (unsigned i = 0; i < notes; i++)
			screen_put(screen, top->view.height + i,
			    top_snapshot_note(top->shown, i),
			    SCREEN_COLOUR_NONE);
		draw_keys(top, controls, height - 1);
	}
	screen_show(screen);
	return 0;
}

static enum leaf_style
toggled(enum leaf_style now, enum leaf_style asked)
{
	return now == asked ? LEAF_FUNCTION : asked;
}

/* Counters and events are numbered apart, so the count starts again. */
static void
toggle_merging(struct top_view *view)
{
	view->merged = !view->merged;
	view->counter = 0;
}

static void
take_key(void *state, struct top_controls *controls, int key)
{
	struct freebsd_top *top = state;
	struct top_view *view = &top->view;
	const bool mode_asked = top->mode_asked;

	top->mode_asked = key == 'c';
	if (key == CTRL('a') || (mode_asked && key == 'a'))
		controls->accumulate = true;
	else if (key == CTRL('d') || (mode_asked && key == 'd'))
		controls->accumulate = false;
	else if (key == 'n')
		view->tree = !view->tree;
	else if (key == 'p')
		view->counter++;
	else if (key == 'm')
		toggle_merging(view);
	else if (key == 'f')
		view->skip_links = !view->skip_links;
	else if (key == 'A' || key == 'I')
		view->leaf = toggled(
		    view->leaf, key == 'A' ? LEAF_ADDRESS : LEAF_OFFSET);
}

static void
release(void *state)
{
	struct freebsd_top *top = state;

	top_snapshot_free(top->shown);
	free(top);
}

const struct top_display freebsd_top_display = {
	.interval_ns = 5 * NS_PER_SECOND,
	.create = create,
	.take = take,
	.print = print_frame,
	.draw = draw,
	.key = take_key,
	.free = release,
};
