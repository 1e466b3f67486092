#include "common/options/help.h"

#include <string.h>

enum { TEXT_COLUMN = 25, WIDE_GAP = 3, LINE_WIDTH = 80 };

/* Returns the number of columns printed. */
static int
print_spelling(FILE *out, const struct option_row *row)
{
	int width = 0;

	if (row->letter != 0)
		width += fprintf(
		    out, "-%c%s", row->letter, row->name != NULL ? ", " : "");
	if (row->name != NULL)
		width += fprintf(out, "--%s", row->name);
	if (row->argument != NULL)
		width += fprintf(out, " %s", row->argument);
	if (row->flags & OPTION_TOGGLES)
		width += fprintf(out, " *");
	return width;
}

/* Prints the options that share a line, and returns the one after them. */
static const struct option_use *
print_line(
    FILE *out, const struct option_use *use, const struct option_use *end)
{
	const char *text =
	    use->row.line_help != NULL ? use->row.line_help : use->row.help;
	int width = fprintf(out, "  ");

	width += print_spelling(out, &use->row);
	while (++use < end &&
	    (use->row.flags & (OPTION_SAME_LINE | OPTION_IN_BRACKETS))) {
		const struct option_row *row = &use->row;
		const bool brackets = (row->flags & OPTION_IN_BRACKETS) != 0;

		width += fprintf(out, "%s", brackets ? " [" : ", ");
		width += print_spelling(out, row);
		width += fprintf(out, "%s", brackets ? "]" : "");
	}
	if (width < TEXT_COLUMN)
		(void)fprintf(out, "%*s%s\n", TEXT_COLUMN - width, "", text);
	else if (width + WIDE_GAP + (int)strlen(text) <= LINE_WIDTH)
		(void)fprintf(out, "%*s%s\n", WIDE_GAP, "", text);
	else
		(void)fprintf(out, "\n%*s%s\n", TEXT_COLUMN, "", text);
	return use;
}

void
options_print_help(FILE *out, const struct option_parser *parser)
{
	const struct option_table *table = parser->table;
	const struct option_use *use = parser->uses, *end = use + parser->count;

	(void)fputs(table->usage, out);
	for (size_t i = 0; i < table->nsections; i++) {
		const struct option_section *section = &table->sections[i];

		if (section->heading != NULL)
			(void)fprintf(out, "\n%s", section->heading);
		while (use < end && use->section == section)
			use = print_line(out, use, end);
	}
}
