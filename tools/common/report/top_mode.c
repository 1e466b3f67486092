#include "common/report/top_mode.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/ttydefaults.h>

#include "analysis/format/top.h"
#include "analysis/util/failure.h"
#include "base/clock.h"
#include "common/report/curses_screen.h"
#include "common/report/outputs.h"

#define DEFAULT_INTERVAL_NS (5 * NS_PER_SECOND)
#define DEFAULT_THRESHOLD 0.5
/* So that the screen is not blank for a whole interval. */
#define FIRST_SNAPSHOT_NS (300 * NS_PER_MS)

enum { PLAIN_WIDTH = 132, STATUS_ROWS = 3, POLL_MS = 100 };

struct top {
	FILE *output;
	struct builder *builder;
	struct report_options reporting;
	struct top_snapshot *shown; /* NULL before the first snapshot */
	struct top_view view;
	struct screen *screen; /* NULL off a terminal */
	unsigned row;
	uint64_t interval_ns, due_ns, first_snapshot_ns;
	uint64_t since_ns; /* when the samples in hand began to gather */
	bool from_log, cleared;
	bool started, paused, accumulate, ended, quit;
	bool fresh;      /* samples have come since the last refresh */
	bool mode_asked; /* the last key was `c' */
};

struct top *
top_create(const struct report_request *options,
    const struct builder_options *building,
    const struct report_options *reporting)
{
	struct top *top = malloc(sizeof(*top));
	struct builder_options unordered = *building;

	if (top == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	unordered.keep_order = unordered.keep_time = false;
	*top = (struct top) { .output = options->stream,
		.builder = builder_create(&unordered),
		.reporting = *reporting,
		.view = { .merged = true,
		    .callers = reporting->depth > 1,
		    .leaf = reporting->leaf,
		    .skip_links = options->skip_links,
		    .threshold = options->has_threshold ? options->threshold :
							  DEFAULT_THRESHOLD },
		.interval_ns = options->interval_ns != 0 ?
		    options->interval_ns :
		    DEFAULT_INTERVAL_NS };
	if (top->builder != NULL)
		return top;
	free(top);
	return NULL;
}

int
top_add(struct top *top, const struct pmc_record *record)
{
	if (record->type == PMC_RECORD_SAMPLE)
		top->fresh = true;
	return builder_add(top->builder, record);
}

void
top_expect_log(struct top *top)
{
	top->from_log = true;
}

int
top_fd(const struct top *top)
{
	return top->screen != NULL ? screen_fd(top->screen) : -1;
}

static int
take_snapshot(struct top *top)
{
	const struct profile *profile = builder_profile(top->builder);
	struct profile frame;
	struct report report;

	if (profile == NULL)
		return failure_no_memory();
	frame = *profile;
	/* An idle target sends no records to tell the time by. */
	if (!top->from_log && top->started &&
	    (top->cleared || frame.quality.unfinished))
		frame.quality.wall_ns = monotonic_ns() - top->since_ns;
	if (report_prepare(&report, &frame, &top->reporting) < 0)
		return -1;
	top_snapshot_free(top->shown);
	top->shown =
	    top_snapshot_take(&report, top->screen != NULL, top->view.leaf);
	report_free(&report);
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
print_frame(struct top *top)
{
	struct writer out;

	writer_start(&out, top->output);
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
	struct top *top = arg;
	enum screen_colour colour = SCREEN_COLOUR_NONE;

	if (share > 10)
		colour = SCREEN_COLOUR_RED;
	else if (share > 5)
		colour = SCREEN_COLOUR_YELLOW;
	else if (share > 2.5)
		colour = SCREEN_COLOUR_GREEN;
	screen_put(top->screen, top->row, text,
	    top->row == 2 ? SCREEN_COLOUR_HEADING : colour);
	top->row++;
}

static void
draw_keys(struct top *top, unsigned row)
{
	const char *state = top->accumulate ? "accumulating" : "delta";
	char text[128];

	if (top->paused || top->ended)
		state = top->ended ? "end of log" : "paused";
	(void)snprintf(text, sizeof(text), "[%s] %s", state,
	    top->mode_asked ?
		"d delta, a accumulate" :
		"q quit, space pause, n view, p event, m merge, A I f, c mode");
	screen_put(top->screen, row, text, SCREEN_COLOUR_HEADING);
}

/* The notes go at the foot, as many as leave the table most of the screen. */
static int
draw_screen(struct top *top)
{
	unsigned height, notes = 0;

	screen_clear(top->screen, &top->view.width, &height);
	while (top_snapshot_note(top->shown, notes) != NULL &&
	    notes + 1 < max_u64(height / 4, height > 8 ? STATUS_ROWS : 0))
		notes++;
	top->view.height = height > notes + 4 ? height - notes - 1 : height;
	top->row = 0;
	if (top_snapshot_draw(top->shown, &top->view, draw_line, top) < 0)
		return -1;
	if (top->view.height < height) {
		for (unsigned i = 0; i < notes; i++)
			screen_put(top->screen, top->view.height + i,
			    top_snapshot_note(top->shown, i),
			    SCREEN_COLOUR_NONE);
		draw_keys(top, height - 1);
	}
	screen_show(top->screen);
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
take_key(struct top *top, int key)
{
	struct top_view *view = &top->view;
	const bool mode_asked = top->mode_asked;

	top->mode_asked = key == 'c';
	if (key == CTRL('a') || (mode_asked && key == 'a'))
		top->accumulate = true;
	else if (key == CTRL('d') || (mode_asked && key == 'd'))
		top->accumulate = false;
	else if (key == 'q')
		top->quit = true;
	else if (key == ' ')
		top->paused = !top->paused;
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

static int
start(struct top *top)
{
	const uint64_t now = monotonic_ns();

	top->started = true;
	top->since_ns = now;
	top->due_ns = now + top->interval_ns;
	top->screen = screen_open(top->output);
	if (top->screen == NULL)
		return 0;
	top->first_snapshot_ns = now + FIRST_SNAPSHOT_NS;
	return take_snapshot(top) < 0 ? -1 : draw_screen(top);
}

/* Returns 1 if there is something new to show. */
static int
refresh_if_due(struct top *top)
{
	const uint64_t now = monotonic_ns();

	if (top->ended)
		return 0;
	if (now >= top->due_ns) {
		top->due_ns = now + top->interval_ns;
		top->first_snapshot_ns = 0;
		if (!top->paused && take_snapshot(top) < 0)
			return -1;
		if (!top->accumulate) {
			builder_clear(top->builder);
			top->since_ns = now;
			top->cleared = true;
		}
		top->fresh = false;
		return !top->paused;
	}
	if (top->first_snapshot_ns == 0 || now < top->first_snapshot_ns ||
	    top->paused || !top->fresh)
		return 0;
	top->first_snapshot_ns = 0;
	return take_snapshot(top) < 0 ? -1 : 1;
}

int
top_service(struct top *top)
{
	int changed, key;

	if (!top->started && start(top) < 0)
		return -1;
	changed = refresh_if_due(top);
	if (changed < 0)
		return -1;
	if (top->screen == NULL)
		return changed ? print_frame(top) : 0;
	while (!top->quit && (key = screen_key(top->screen)) != SCREEN_NO_KEY) {
		take_key(top, key == SCREEN_HUNG_UP ? 'q' : key);
		changed = 1;
	}
	if (top->quit)
		return 1;
	return changed ? draw_screen(top) : 0;
}

int
top_wait_for_quit(struct top *top)
{
	int status = 0;

	if (!top->started && start(top) < 0)
		return -1;
	if (top_fd(top) < 0)
		return 0;
	top->ended = true;
	if ((top->fresh && take_snapshot(top) < 0) || draw_screen(top) < 0)
		return -1;
	while (status == 0) {
		struct pollfd keyboard = { .fd = top_fd(top),
			.events = POLLIN };

		(void)poll(&keyboard, 1, POLL_MS);
		status = top_service(top);
	}
	return status < 0 ? -1 : 0;
}

int
top_finish(struct top *top)
{
	const bool had_screen = top->screen != NULL;
	const bool stale = top->fresh || top->shown == NULL;

	screen_close(top->screen);
	top->screen = NULL;
	if (top->quit || !(stale || had_screen))
		return 0;
	return stale && take_snapshot(top) < 0 ? -1 : print_frame(top);
}

void
top_free(struct top *top)
{
	if (top == NULL)
		return;
	screen_close(top->screen);
	top_snapshot_free(top->shown);
	builder_free(top->builder);
	free(top);
}
