#include "common/annotate/annotation_table.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "analysis/view/labels.h"
#include "common/output/message.h"
#include "common/output/terminal.h"
#include "common/report/flat_cells.h"

/* The columns of ">99.9%", and of a blank and a margin. */
enum { SHARE_COLUMNS = 6, MARGIN_COLUMNS = 6, TITLE_COLUMNS_MAX = 24 };
/* However narrow the terminal, this much of the code is shown. */
enum { CODE_COLUMNS_LEAST = 32, INLINED_NAME_COLUMNS = 48 };

#define ELLIPSIS "\u2026"

struct code_printer {
	const struct annotation *a;
	FILE *out;
	size_t columns; /* of the terminal */
	bool colour;
	bool totals; /* each event has a second share: with inlined code */
	size_t widths[EVENT_COLUMNS_MAX]; /* 0 if the function has none of it */
	size_t indent;                    /* their sum */
	bool failed;
};

static const char *
paint(const struct code_printer *t, const char *colour)
{
	return t->colour && colour != NULL ? colour : "";
}

static size_t
code_columns(const struct code_printer *t, size_t taken)
{
	return max_u64(excess(t->columns, taken), CODE_COLUMNS_LEAST);
}

/* Ends a row that has taken so many columns, with text that is cut to fit. */
static void PRINTF_LIKE(4, 5) put_rest(struct code_printer *t, size_t taken,
    const char *colour, const char *format, ...)
{
	size_t room = code_columns(t, taken), size;
	char *clean;
	va_list arguments;

	va_start(arguments, format);
	clean = text_clean_vformat(format, arguments);
	va_end(arguments);
	if (clean == NULL) {
		t->failed = true;
		return;
	}
	size = strlen(clean);
	if (size > room && text_width(clean) > room) {
		room--;
		size = text_fit(clean, &room);
	}
	(void)fprintf(t->out, "%s%.*s%s%s\n", paint(t, colour), (int)size,
	    clean, clean[size] != '\0' ? ELLIPSIS : "",
	    paint(t, colour != NULL ? COLOUR_OFF : NULL));
	free(clean);
}

static size_t
cells_width(const struct code_printer *t, size_t column)
{
	return SHARE_COLUMNS +
	    (t->a->hot->columns[column].sampled ? MARGIN_COLUMNS : 0u) +
	    (t->totals ? 1 + SHARE_COLUMNS : 0u);
}

/* Sets the widths, and names the columns. */
static void
begin_table(struct code_printer *t, bool totals, const char *heading)
{
	const struct hot_functions *hot = t->a->hot;

	t->totals = totals;
	t->indent = 0;
	(void)fprintf(t->out, "\n%s", paint(t, COLOUR_BOLD));
	for (size_t i = 0; i < hot->ncolumns; i++) {
		const char *title = hot->columns[i].series->title;
		size_t width = TITLE_COLUMNS_MAX;
		const size_t size = text_fit(title, &width);

		if (t->a->whole.of[i].samples == 0)
			continue;
		t->widths[i] = max_u64(width, cells_width(t, i));
		t->indent += t->widths[i] + 2;
		(void)fprintf(t->out, "%*s%.*s  ", (int)(t->widths[i] - width),
		    "", (int)size, title);
	}
	(void)fputs(heading, t->out);
	for (size_t i = 0, left = t->indent; totals && i < hot->ncolumns; i++) {
		if (t->widths[i] == 0)
			continue;
		(void)fprintf(t->out, "%s%*s%*s",
		    left == t->indent ? "\n" : "  ",
		    (int)(t->widths[i] - cells_width(t, i) + SHARE_COLUMNS),
		    "self", (int)(cells_width(t, i) - SHARE_COLUMNS), "total");
		left -= t->widths[i];
	}
	(void)fprintf(t->out, "%s\n", paint(t, COLOUR_OFF));
}

static void
put_share(const struct code_printer *t, const struct share *share, bool any)
{
	const char *colour = any ? flat_share_colour(share->value) : NULL;

	(void)fprintf(t->out, "%s%*s%s", paint(t, colour), SHARE_COLUMNS,
	    any ? flat_percent(share->value).text : "",
	    paint(t, colour != NULL ? COLOUR_OFF : NULL));
}

/* `total' is used only if the table has totals. */
static void
put_shares(const struct code_printer *t, const struct tallies *self,
    const struct tallies *total)
{
	const struct annotation *a = t->a;

	for (size_t i = 0; i < a->hot->ncolumns; i++) {
		const struct share share =
		    column_share(a->hot, i, self, &a->whole);
		const bool any = self->of[i].samples != 0;

		if (t->widths[i] == 0)
			continue;
		(void)fprintf(
		    t->out, "%*s", (int)(t->widths[i] - cells_width(t, i)), "");
		put_share(t, &share, any);
		/* The sign takes two bytes. */
		if (a->hot->columns[i].sampled && any)
			(void)fprintf(t->out, " %s%-*s%s",
			    paint(t, COLOUR_FAINT), MARGIN_COLUMNS,
			    flat_margin(&share).text, paint(t, COLOUR_OFF));
		else if (a->hot->columns[i].sampled)
			(void)fprintf(t->out, "%*s", MARGIN_COLUMNS, "");
		if (t->totals) {
			const struct share with_inlined =
			    column_share(a->hot, i, total, &a->whole);

			(void)fputc(' ', t->out);
			put_share(t, &with_inlined, total->of[i].samples != 0);
		}
		(void)fputs("  ", t->out);
	}
}

/* A row with no shares. */
static void
put_indent(const struct code_printer *t)
{
	(void)fprintf(t->out, "%*s", (int)t->indent, "");
}

static void
put_remainder(
    struct code_printer *t, const struct tallies *rest, const char *what)
{
	if (tallies_samples(rest) == 0)
		return;
	put_shares(t, rest, &(const struct tallies) { 0 });
	put_rest(t, t->indent, COLOUR_FAINT, "(%s)", what);
}

/* For the caller to free. NULL if there is none, or memory ran out. */
static char *
shown_source(struct code_printer *t, uint32_t file, uint32_t line)
{
	const char *source = annotation_source(t->a, file, line);
	char *shown = source != NULL ? source_line_shown(source) : NULL;

	t->failed |= source != NULL && shown == NULL;
	return shown;
}

static void
put_file_heading(struct code_printer *t, const struct annotated_file *file)
{
	char *path = text_clean(
	    file->source.nlines != 0 ? file->source.path : file->name, NULL);
	const char *remark = file->newer ? " (newer than the build)" :
	    file->own                    ? "" :
					   " (inlined)";

	if (path == NULL) {
		t->failed = true;
		return;
	}
	terminal_shorten(path, code_columns(t, t->indent) - strlen(remark));
	put_indent(t);
	(void)fprintf(t->out, "%s%s%s%s\n", paint(t, COLOUR_BOLD), path,
	    paint(t, COLOUR_OFF), remark);
	free(path);
}

static void
print_lines(struct code_printer *t)
{
	const struct annotation *a = t->a;
	const struct annotated_line *last = NULL;
	struct tallies rest = { 0 };

	begin_table(t, a->has_inlined, "Source");
	for (size_t i = 0; i < a->nlines; i++) {
		const struct annotated_line *line = &a->lines[i];
		char *text;

		if (!line->shown) {
			tallies_add(&rest, &line->self);
			continue;
		}
		if (last == NULL || last->file != line->file) {
			put_file_heading(t, &a->files[line->file]);
		} else if (last->line + 1 != line->line &&
		    a->files[line->file].source.nlines != 0) {
			put_indent(t);
			put_rest(t, t->indent, COLOUR_FAINT, "    " ELLIPSIS);
		}
		text = shown_source(t, line->file, line->line);
		put_shares(t, &line->self, &line->total);
		if (text == NULL && line->inlined != NULL)
			put_rest(t, t->indent, NULL, "%5" PRIu32 "  (in %s)",
			    line->line, line->inlined);
		else
			put_rest(t, t->indent, NULL, "%5" PRIu32 "%s%s",
			    line->line,
			    text != NULL && *text != '\0' ? "  " : "",
			    text != NULL ? text : "");
		free(text);
		last = line;
	}
	put_remainder(t, &rest, "other lines");
	put_remainder(t, &a->no_line, "code with no line");
}

static void
put_place(struct code_printer *t, const struct annotated_instruction *insn)
{
	char *text = shown_source(t, insn->file, insn->line);
	char *inlined =
	    text_clean(insn->inlined != NULL ? insn->inlined : "", NULL);

	if (inlined != NULL) {
		terminal_shorten(inlined, INLINED_NAME_COLUMNS);
		put_indent(t);
		put_rest(t, t->indent, COLOUR_FAINT, "%s:%" PRIu32 "%s%s%s%s",
		    path_base(t->a->files[insn->file].name), insn->line,
		    *inlined != '\0' ? " in " : "", inlined,
		    text != NULL ? ": " : "",
		    text != NULL ? text + strspn(text, " ") : "");
	}
	t->failed |= inlined == NULL;
	free(inlined);
	free(text);
}

static void
put_instruction(
    struct code_printer *t, const struct annotated_instruction *insn)
{
	const struct instruction *decoded = &insn->decoded;
	const bool local = decoded->has_target && insn->callee == NULL &&
	    decoded->target >= t->a->start && decoded->target < t->a->end;

	put_shares(t, instruction_tallies(insn), instruction_tallies(insn));
	put_rest(t, t->indent, NULL, "%s %6" PRIx64 "%s%s%s%s%s",
	    insn->is_target ? "\u2192" : " ", insn->address,
	    decoded->size != 0 ? "  " : "", decoded->text,
	    insn->callee != NULL ? " <" : "",
	    insn->callee != NULL ? insn->callee : "",
	    insn->callee != NULL                 ? ">" :
		!local                           ? "" :
		decoded->target <= insn->address ? " \u2191" :
						   " \u2193");
}

static void
print_instructions(struct code_printer *t)
{
	const struct annotation *a = t->a;
	const struct annotated_instruction *last = NULL;
	struct tallies rest = { 0 };

	begin_table(t, false, a->decoded ? "Instructions" : "Addresses");
	for (size_t i = 0; i < a->ninstructions; i++) {
		const struct annotated_instruction *insn = &a->instructions[i];

		if (!insn->shown) {
			tallies_add(&rest, instruction_tallies(insn));
			continue;
		}
		if (last != NULL && a->decoded &&
		    last->address + last->decoded.size != insn->address) {
			put_indent(t);
			put_rest(
			    t, t->indent, COLOUR_FAINT, "       " ELLIPSIS);
			last = NULL;
		}
		if (insn->line != 0 &&
		    (last == NULL || last->line != insn->line ||
			last->file != insn->file))
			put_place(t, insn);
		put_instruction(t, insn);
		last = insn;
	}
	put_remainder(t, &rest, "other instructions");
}

static void
print_heading(struct code_printer *t)
{
	const struct annotation *a = t->a;

	put_rest(t, 0, COLOUR_BOLD, "%s", a->function->function->name);
	if (a->function->copies > 1)
		flat_put_paragraph(t->out, t->columns,
		    "in %s at 0x%" PRIx64 ", one of %" PRIu32 " of that name",
		    a->function->object->path, a->start, a->function->copies);
	else
		flat_put_paragraph(
		    t->out, t->columns, "in %s", a->function->object->path);
	for (size_t i = 0; i < a->hot->ncolumns; i++) {
		const struct event_column *column = &a->hot->columns[i];
		const struct share share =
		    column_share(a->hot, i, &a->whole, &a->hot->whole);

		flat_put_paragraph(t->out, t->columns,
		    "%s: %s%s%s self, in %s of %s samples",
		    column->series->title, flat_percent(share.value).text,
		    column->sampled ? " " : "",
		    column->sampled ? flat_margin(&share).text : "",
		    number_count(a->whole.of[i].samples).text,
		    number_count(column->series->samples).text);
	}
}

int
annotation_print(const struct annotation *a, bool quiet, FILE *out)
{
	struct code_printer t = { a, out, terminal_columns(out),
		.colour = stream_takes_colour(out) };
	const bool has_lines = a->nlines != 0 && a->options->source;

	print_heading(&t);
	if (has_lines)
		print_lines(&t);
	if (!has_lines || a->decoded)
		print_instructions(&t);
	if (!quiet && (a->notes.count != 0 || (has_lines && a->has_inlined)))
		(void)fputc('\n', out);
	if (!quiet && has_lines && a->has_inlined)
		flat_put_paragraph(out, t.columns,
		    "a line's total includes the code that was inlined there");
	if (!quiet)
		flat_put_notes(out, t.columns, &a->notes, "");
	return t.failed ? failure_no_memory() : 0;
}
