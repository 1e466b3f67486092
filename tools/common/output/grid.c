#include "common/output/grid.h"

#include <stdarg.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "base/array.h"
#include "common/output/message.h"
#include "common/output/terminal.h"

enum { GAP = 2, NAME_WIDTH_MIN = 6 };

struct grid_cell {
	char *text;
	const char *colour;
	size_t column, width;
	enum grid_align align;
};

void
grid_add(struct grid *grid, enum grid_align align, const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	text = text_clean_vformat(format, args);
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

void
grid_headings(struct grid *grid, const char *const *titles, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const bool right = titles[i][0] == '>';

		grid_add(grid, right ? GRID_RIGHT : GRID_LEFT, "%s",
		    titles[i] + right);
		grid_colour(grid, COLOUR_BOLD);
	}
	grid_end_row(grid);
}

static size_t
limited_width(const struct grid_cell *cell, size_t name_limit)
{
	if (cell->align == GRID_LESSER_NAME)
		return min_u64(
		    cell->width, max_u64(name_limit / 2, NAME_WIDTH_MIN));
	return cell->align == GRID_NAME ? min_u64(cell->width, name_limit) :
					  cell->width;
}

static void
measure_columns(const struct grid *grid, size_t *widths, size_t name_limit)
{
	memset(widths, 0, grid->ncolumns * sizeof(*widths));
	for (size_t i = 0; i < grid->count; i++) {
		const struct grid_cell *cell = &grid->cells[i];

		widths[cell->column] = max_u64(
		    widths[cell->column], limited_width(cell, name_limit));
	}
}

static bool
fits(const struct grid *grid, size_t *widths, size_t name_limit, size_t room)
{
	size_t total = 0;

	measure_columns(grid, widths, name_limit);
	for (size_t i = 0; i < grid->ncolumns; i++)
		total += widths[i] > 0 ? GAP + widths[i] : 0;
	return total <= room;
}

/* Finds the greatest width for names that lets the grid fit, and applies it. */
static void
shorten_names(struct grid *grid, size_t *widths, size_t room)
{
	size_t low = NAME_WIDTH_MIN, high = 2 * min_u64(room, UINT32_MAX);

	if (fits(grid, widths, SIZE_MAX, room))
		return;
	while (low < high) {
		const size_t middle = high - (high - low) / 2;

		if (fits(grid, widths, middle, room))
			low = middle;
		else
			high = middle - 1;
	}
	for (size_t i = 0; i < grid->count; i++) {
		struct grid_cell *cell = &grid->cells[i];

		if (cell->width > limited_width(cell, low)) {
			terminal_shorten(cell->text, limited_width(cell, low));
			cell->width = text_width(cell->text);
		}
	}
	measure_columns(grid, widths, SIZE_MAX);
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
		pending += cell->align != GRID_RIGHT ? spare : 0;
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

	if (!failed) {
		shorten_names(grid, widths,
		    grid->width != 0 ? grid->width : terminal_columns(out));
		print_cells(grid, widths, out);
	}
	for (size_t i = 0; i < grid->count; i++)
		free(grid->cells[i].text);
	free(grid->cells);
	free(widths);
	*grid = (struct grid) { 0 };
	return failed ? failure_no_memory() : 0;
}
