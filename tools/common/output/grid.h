/* Text in columns, each as wide as its widest cell. */
#ifndef TOOLS_OUTPUT_GRID_H
#define TOOLS_OUTPUT_GRID_H

#include <stdbool.h>
#include <stdio.h>

#include "base/macros.h"

/* A zeroed struct is an empty grid. Lack of memory is reported at the end. */
struct grid {
	struct grid_cell *cells;
	size_t count, capacity;
	size_t column, ncolumns;
	size_t width; /* to fit; 0 for that of the stream's terminal */
	bool failed;
};

enum grid_align {
	GRID_LEFT,
	GRID_RIGHT,
	GRID_FREE,       /* ends its row, and does not widen its column */
	GRID_NAME,       /* to the left; shortened if the grid is too wide */
	GRID_LESSER_NAME /* likewise, but to half the width of a name */
};

/* The text is made safe for a terminal. */
void grid_add(struct grid *grid, enum grid_align align, const char *format, ...)
    PRINTF_LIKE(3, 4);
void grid_skip(struct grid *grid);
/* Colours the last cell, where the stream takes colour. */
void grid_colour(struct grid *grid, const char *colour);
void grid_end_row(struct grid *grid);
/* A row of headings, in bold. A title that starts with ">" goes to the right.
 */
void grid_headings(struct grid *grid, const char *const *titles, size_t count);
/* Prints the grid, without its empty columns, and empties it. */
int grid_print(struct grid *grid, FILE *out);

#endif
