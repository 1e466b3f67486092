/*
 * A full-screen display through ncurses; one at a time. The terminal is put
 * back as it was by screen_close(), and by any signal that ends the process.
 */
#ifndef TOOLS_REPORT_CURSES_SCREEN_H
#define TOOLS_REPORT_CURSES_SCREEN_H

#include <stdio.h>

enum screen_colour {
	SCREEN_COLOUR_NONE,
	SCREEN_COLOUR_RED,
	SCREEN_COLOUR_YELLOW,
	SCREEN_COLOUR_GREEN,
	SCREEN_COLOUR_HEADING
};

enum { SCREEN_NO_KEY = -1, SCREEN_RESIZED = -2, SCREEN_HUNG_UP = -3 };

struct screen;

/* NULL unless the stream is a terminal that can place its cursor. */
struct screen *screen_open(FILE *output);
void screen_close(struct screen *screen);

/* The keyboard, or -1. */
int screen_fd(const struct screen *screen);
/* The next key, or one of SCREEN_*. Never waits. */
int screen_key(struct screen *screen);

/* Begins a new picture, and gives its size. */
void screen_clear(struct screen *screen, unsigned *width, unsigned *height);
/* The text is escaped already. What does not fit is cut off. */
void screen_put(struct screen *screen, unsigned row, const char *text,
    enum screen_colour colour);
void screen_show(struct screen *screen);

#endif
