#include "common/output/grid.h"

#include <stdarg.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "base/array.h"
#include "common/output/message.h"

enum { GAP = 2 };

struct grid_cell {
	char *text;
	const char *colour;
	size_t column, width;
	enum grid_align align;
};

void
grid_add(struct grid *grid, enum grid_align align, const char *format, ...)
{
	char *raw, *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&raw, format, args) >= 0) {
		text = text_clean(raw, NULL);
		free(raw);
	}
	va_end(args);
	if (text == NULL ||
	    !ARRAY_RESERVE(grid->cells, grid->capacity, grid->count + 1)) {
		free(text);
		grid->failed = true;
		return;
	}
	grid->cells[grid->count++] = (struct grid_cell) { .text = text,
		.column = grid->column++,
		.width = align == GRID_FREE ? 1 : text_width(text),
		.align = align };
	grid->ncolumns = max_u64(grid->ncolumns, grid->column);
}

void
grid_skip(struct grid *grid)
{
	grid_add(grid, GRID_LEFT, "%s", "");
}

void
grid_colour(struct grid *grid, const char *colour)
{
	if (grid->count > 0)
		grid->cells[grid->count - 1].colour = colour;
}

void
grid_end_row(struct grid *grid)
{
	grid->column = 0;
}

static void
print_cells(const struct grid *grid, const size_t *widths, FILE *out)
{
	const bool coloured = stream_takes_colour(out);
	size_t pending = 0; /* blanks, held back so that none ends a line */

	for (size_t i = 0; i < grid->count; i++) {
		const struct grid_cell *cell = &grid->cells[i];
		const size_t spare = widths[cell->column] - cell->width;
		const bool colour = coloured && cell->colour != NULL;

		pending += widths[cell->column] > 0 ? GAP : 0;
		pending += cell->align == GRID_RIGHT ? spare : 0;
		if (cell->width > 0) {
			(void)fprintf(out, "%*s%s%s%s", (int)pending, "",
			    colour ? cell->colour : "", cell->text,
			    colour ? COLOUR_OFF : "");
			pending = 0;
		}
		pending += cell->align == GRID_LEFT ? spare : 0;
		if (i + 1 == grid->count || cell[1].column == 0) {
			(void)fputc('\n', out);
			pending = 0;
		}
	}
}

int
grid_print(struct grid *grid, FILE *out)
{
	size_t *widths = calloc(grid->ncolumns + 1, sizeof(*widths));
	const bool failed = grid->failed || widths == NULL;

	for (size_t i = 0; !failed && i < grid->count; i++)
		widths[grid->cells[i].column] = max_u64(
		    widths[grid->cells[i].column], grid->cells[i].width);
	if (!failed)
		print_cells(grid, widths, out);
	for (size_t i = 0; i < grid->count; i++)
		free(grid->cells[i].text);
	free(grid->cells);
	free(widths);
	*grid = (struct grid) { 0 };
	return failed ? failure_no_memory() : 0;
}
