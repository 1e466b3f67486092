#include "analysis/format/flame_code.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "analysis/annotate/annotate.h"
#include "analysis/annotate/skid.h"
#include "analysis/util/failure.h"
#include "analysis/util/text.h"

#define FUNCTION_SHARE_LEAST 0.01

/* No function is begun once the rows written have reached ROWS_MAX. */
enum { FUNCTIONS_MAX = 40, ROWS_MAX = 4000, NAME_COLUMNS_MAX = 200 };

struct code_writer {
	struct json *json;
	size_t rows;
	bool failed;
};

/* Escaped as the labels are, and cut to so many columns. */
static void
put_text(struct code_writer *w, const char *text, size_t columns)
{
	char *clean = text_clean(text != NULL ? text : "", NULL);

	w->failed |= clean == NULL;
	if (clean != NULL && strlen(clean) > columns)
		clean[text_fit(clean, &columns)] = '\0';
	json_text(w->json, clean);
	free(clean);
}

static void
put_place(struct code_writer *w, const struct annotation *a, uint32_t file,
    uint32_t line, const char *inlined)
{
	const char *source = annotation_source(a, file, line);
	char *shown = source != NULL ? source_line_shown(source) : NULL;

	w->failed |= source != NULL && shown == NULL;
	json_open(w->json, '[');
	json_u64(w->json, file);
	json_u64(w->json, line);
	put_text(w, inlined, NAME_COLUMNS_MAX);
	json_text(w->json, shown);
	json_close(w->json, ']');
	free(shown);
}

/* For each event: the amount, its share's margin, and the total's amount. */
static void
put_costs(struct json *json, const struct annotation *a,
    const struct tallies *self, const struct tallies *total)
{
	json_open(json, '[');
	for (size_t i = 0; tallies_samples(total) != 0 && i < a->hot->ncolumns;
	     i++) {
		const struct share share =
		    column_share(a->hot, i, self, &a->whole);

		json_open(json, '[');
		json_u64(json, self->of[i].amount);
		json_double(json, ceil(1000 * share_margin(&share)) / 10);
		json_u64(json, total->of[i].amount);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void
put_lines(struct code_writer *w, const struct annotation *a)
{
	struct json *json = w->json;

	json_open(json_key(json, "files"), '[');
	for (size_t i = 0; i < a->nfiles; i++)
		put_text(w, a->files[i].name, SIZE_MAX);
	json_close(json, ']');
	json_open(json_key(json, "lines"), '[');
	for (size_t i = 0; i < a->nlines; i++) {
		const struct annotated_line *line = &a->lines[i];

		if (!line->shown)
			continue;
		w->rows++;
		json_open(json, '[');
		put_costs(json, a, &line->self, &line->total);
		put_place(w, a, line->file, line->line, line->inlined);
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void
put_instructions(struct code_writer *w, const struct annotation *a)
{
	struct json *json = w->json;
	char address[17];

	json_open(json_key(json, "instructions"), '[');
	for (size_t i = 0; a->decoded && i < a->ninstructions; i++) {
		const struct annotated_instruction *insn = &a->instructions[i];
		const struct tallies *self = instruction_tallies(insn);

		if (!insn->shown)
			continue;
		w->rows++;
		(void)snprintf(
		    address, sizeof(address), "%" PRIx64, insn->address);
		json_open(json, '[');
		put_costs(json, a, self, self);
		put_place(w, a, insn->file, insn->line, insn->inlined);
		json_text(json, address);
		json_text(json, insn->decoded.text);
		put_text(w, insn->callee, NAME_COLUMNS_MAX);
		json_bool(json, insn->is_target);
		json_bool(json,
		    i > 0 &&
			(!insn[-1].shown ||
			    insn[-1].address + insn[-1].decoded.size !=
				insn->address));
		json_close(json, ']');
	}
	json_close(json, ']');
}

static void
put_notes(struct json *json, const char *name, const struct notes *notes)
{
	json_open(json_key(json, name), '[');
	for (size_t i = 0; i < notes->count; i++)
		json_text(json, notes->lines[i]);
	json_close(json, ']');
}

static void
put_function(struct code_writer *w, const struct annotation *a)
{
	struct json *json = w->json;

	for (size_t i = 0; i < a->warnings.count; i++)
		warning("%s", a->warnings.lines[i]);
	json_new_line(json);
	json_open(json, '{');
	(void)json_key(json, "name");
	put_text(w, a->function->function->name, SIZE_MAX);
	(void)json_key(json, "object");
	put_text(w, a->function->object->path, SIZE_MAX);
	(void)json_key(json, "problem");
	put_text(w, a->problem, SIZE_MAX);
	put_notes(json, "warnings", &a->warnings);
	put_notes(json, "notes", &a->notes);
	json_open(json_key(json, "wholes"), '[');
	for (size_t i = 0; i < a->hot->ncolumns; i++)
		json_u64(json, a->whole.of[i].amount);
	json_close(json, ']');
	put_lines(w, a);
	put_instructions(w, a);
	json_close(json, '}');
}

static void
put_functions(struct code_writer *w, const struct hot_functions *hot)
{
	size_t count = 0;

	json_open(json_key(w->json, "functions"), '[');
	for (size_t i = 0; i < hot->count && count < FUNCTIONS_MAX &&
	     w->rows < ROWS_MAX && !w->failed;
	     i++) {
		struct annotation a;

		if (tallies_greatest_share(&hot->items[i].self, &hot->whole) <
		    FUNCTION_SHARE_LEAST)
			continue;
		count++;
		if (annotation_make(&a, hot, &hot->items[i],
			&hot->report->options.code) < 0)
			w->failed = true;
		else
			put_function(w, &a);
		annotation_free(&a);
	}
	json_close(w->json, ']');
}

bool
flame_put_code(struct json *json, const struct report *report)
{
	struct code_writer w = { .json = json };
	struct hot_functions hot;

	if (!report->options.code.instructions) {
		json_none(json);
		return true;
	}
	w.failed = hot_functions_gather(&hot, report) < 0;
	json_open(json, '{');
	json_bool(json_key(json, "hasSource"), report->options.code.source);
	json_open(json_key(json, "events"), '[');
	for (size_t i = 0; i < hot.ncolumns; i++) {
		json_open(json, '[');
		json_text(json, hot.columns[i].series->title);
		json_text(json, skid_of(hot.columns[i].series->event)->text);
		json_close(json, ']');
	}
	json_close(json, ']');
	put_functions(&w, &hot);
	json_close(json, '}');
	hot_functions_free(&hot);
	return !w.failed;
}
