#include "common/report/top_mode.h"

#include <poll.h>
#include <stdlib.h>

#include "analysis/util/failure.h"
#include "base/clock.h"
#include "common/report/freebsd_top.h"

/* So that the screen is not blank for a whole interval. */
#define FIRST_SNAPSHOT_NS (300 * NS_PER_MS)

enum { POLL_MS = 100 };

struct top {
	FILE *output;
	struct builder *builder;
	struct report_options reporting;
	const struct top_display *display;
	void *state; /* the display's */
	struct top_controls controls;
	struct screen *screen; /* NULL off a terminal */
	uint64_t interval_ns, due_ns, first_snapshot_ns;
	uint64_t since_ns; /* when the samples in hand began to gather */
	bool from_log, cleared;
	bool started;
	bool taken; /* the display has had a snapshot */
	bool fresh; /* samples have come since the last refresh */
};

struct top *
top_create(const struct report_request *request,
    const struct builder_options *building,
    const struct report_options *reporting)
{
	const struct top_display *display = request->top_display != NULL ?
	    request->top_display :
	    &freebsd_top_display;
	struct top *top = malloc(sizeof(*top));
	struct builder_options unordered = *building;

	if (top == NULL) {
		(void)failure_no_memory();
		return NULL;
	}
	unordered.keep_order = unordered.keep_time = false;
	*top = (struct top) { .output = request->stream,
		.builder = builder_create(&unordered),
		.reporting = *reporting,
		.display = display,
		.state = display->create(request, reporting),
		.controls.accumulate = request->accumulate,
		.interval_ns = request->interval_ns != 0 ?
		    request->interval_ns :
		    display->interval_ns };
	if (top->builder != NULL && top->state != NULL)
		return top;
	top_free(top);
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
	int status;

	if (profile == NULL)
		return failure_no_memory();
	frame = *profile;
	/* An idle target sends no records to tell the time by. */
	if (!top->from_log && top->started &&
	    (top->cleared || frame.quality.unfinished))
		frame.quality.wall_ns = monotonic_ns() - top->since_ns;
	/* A live run has no end mark yet, and is none the worse for it. */
	if (!top->from_log)
		frame.quality.unfinished = false;
	if (report_prepare(&report, &frame, &top->reporting) < 0)
		return -1;
	status = top->display->take(top->state, &report, top->screen != NULL);
	top->taken = true;
	report_free(&report);
	return status;
}

static int
print_frame(struct top *top)
{
	const int status = top->display->print(top->state, top->output);

	top->controls.quit = status > 0;
	return status;
}

static int
draw_screen(const struct top *top)
{
	return top->display->draw(top->state, top->screen, &top->controls);
}

static void
take_key(struct top *top, int key)
{
	if (key == 'q')
		top->controls.quit = true;
	else if (key == ' ')
		top->controls.paused = !top->controls.paused;
	top->display->key(top->state, &top->controls, key);
}

static int
start(struct top *top)
{
	const uint64_t now = monotonic_ns();

	top->started = true;
	top->since_ns = now;
	top->due_ns = now + top->interval_ns;
	top->screen =
	    top->reporting.flat.json ? NULL : screen_open(top->output);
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

	if (top->controls.ended)
		return 0;
	if (now >= top->due_ns) {
		top->due_ns = now + top->interval_ns;
		top->first_snapshot_ns = 0;
		if (!top->controls.paused && take_snapshot(top) < 0)
			return -1;
		if (!top->controls.accumulate) {
			builder_clear(top->builder);
			top->since_ns = now;
			top->cleared = true;
		}
		top->fresh = false;
		return !top->controls.paused;
	}
	if (top->first_snapshot_ns == 0 || now < top->first_snapshot_ns ||
	    top->controls.paused || !top->fresh)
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
	while (!top->controls.quit &&
	    (key = screen_key(top->screen)) != SCREEN_NO_KEY) {
		take_key(top, key == SCREEN_HUNG_UP ? 'q' : key);
		changed = 1;
	}
	if (top->controls.quit)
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
	top->controls.ended = true;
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
	const bool stale = top->fresh || !top->taken;

	screen_close(top->screen);
	top->screen = NULL;
	if (top->controls.quit || !(stale || had_screen))
		return 0;
	return (stale && take_snapshot(top) < 0) || print_frame(top) < 0 ? -1 :
									   0;
}

void
top_free(struct top *top)
{
	if (top == NULL)
		return;
	screen_close(top->screen);
	if (top->state != NULL)
		top->display->free(top->state);
	builder_free(top->builder);
	free(top);
}
