/* What top mode shows of each interval, and the keys that it takes. */
#ifndef TOOLS_REPORT_TOP_DISPLAY_H
#define TOOLS_REPORT_TOP_DISPLAY_H

#include "analysis/view/report.h"
#include "common/report/curses_screen.h"
#include "common/report/report_request.h"

/* What keys may change, beside the display's own view. */
struct top_controls {
	bool paused, accumulate, quit;
	bool ended; /* the log has; no key changes this */
};

/* Each `state' is what create() gave. Failures are after failure_set(). */
struct top_display {
	uint64_t interval_ns; /* the default */
	void *(*create)(const struct report_request *request,
	    const struct report_options *reporting);
	/* Copies what it needs: with `on_screen', for any view a key can ask.
	 */
	int (*take)(void *state, const struct report *report, bool on_screen);
	/* These two show what was last taken. 1 says that nobody reads it. */
	int (*print)(void *state, FILE *out);
	int (*draw)(void *state, struct screen *screen,
	    const struct top_controls *controls);
	void (*key)(void *state, struct top_controls *controls, int key);
	void (*free)(void *state);
};

/* How many notes fit at the foot, and leave the table most of the screen. */
static inline unsigned
top_notes_room(unsigned height)
{
	return (unsigned)excess(max_u64(height / 4, height > 8 ? 3 : 0), 1);
}

static inline enum screen_colour
top_colour(double percent)
{
	if (percent > 10)
		return SCREEN_COLOUR_RED;
	if (percent > 5)
		return SCREEN_COLOUR_YELLOW;
	return percent > 2.5 ? SCREEN_COLOUR_GREEN : SCREEN_COLOUR_NONE;
}

static inline const char *
top_state_name(const struct top_controls *controls)
{
	if (controls->paused || controls->ended)
		return controls->ended ? "end of log" : "paused";
	return controls->accumulate ? "accumulating" : "delta";
}

#endif
