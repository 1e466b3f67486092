#include "common/annotate/annotation_json.h"

#include <inttypes.h>

#include "analysis/annotate/skid.h"
#include "common/report/flat_cells.h"

static void
put_address(struct json *json, const char *name, uint64_t address)
{
	char text[sizeof("0x") + 16];

	(void)snprintf(text, sizeof(text), "0x%" PRIx64, address);
	json_text(json_key(json, name), text);
}

static void
open_row(struct json *json, const struct annotation *a, size_t column,
    const char *type, const char *name_key)
{
	const struct series *series = a->hot->columns[column].series;

	json_open(json, '{');
	json_text(json_key(json, "type"), type);
	json_text(json_key(json, name_key), a->function->function->name);
	json_text(json_key(json, "event"), series->title);
	json_text(json_key(json, "unit"), series_weight_unit(series));
}

static void
put_weight(struct json *json, const struct annotation *a, size_t column,
    const struct tallies *part, const struct tallies *whole)
{
	const struct share share = column_share(a->hot, column, part, whole);

	json_u64(json_key(json, "weight"), part->of[column].amount);
	json_u64(json_key(json, "samples"), part->of[column].samples);
	json_double(json_key(json, "share"), share.value);
	json_double(json_key(json, "low"), share.low);
	json_double(json_key(json, "high"), share.high);
}

static void
put_place(struct json *json, const struct annotation *a, uint32_t file,
    uint32_t line, const char *inlined)
{
	json_text(
	    json_key(json, "file"), line != 0 ? a->files[file].name : NULL);
	json_u64_if(json_key(json, "line"), line != 0, line);
	json_text(json_key(json, "inlined"), inlined);
}

static void
put_function(struct json *json, const struct annotation *a, size_t column)
{
	const struct profile_object *object = a->function->object;
	const struct notes *const lists[] = { &a->warnings, &a->notes };

	open_row(json, a, column, "function", "name");
	json_text(json_key(json, "object"), object->path);
	json_text(json_key(json, "build_id"),
	    object->build_id[0] != '\0' ? object->build_id : NULL);
	put_address(json, "start", a->start);
	put_address(json, "end", a->end);
	put_weight(json, a, column, &a->whole, &a->hot->whole);
	json_u64(json_key(json, "weight_without_line"),
	    a->no_line.of[column].amount);
	json_text(json_key(json, "skid"),
	    skid_of(a->hot->columns[column].series->event)->name);
	json_open(json_key(json, "notes"), '[');
	for (size_t list = 0; list < nitems(lists); list++)
		for (size_t i = 0; i < lists[list]->count; i++)
			json_text(json, lists[list]->lines[i]);
	json_close(json, ']');
	flat_close_json(json);
}

static void
put_line(struct json *json, const struct annotation *a, size_t column,
    const struct annotated_line *line)
{
	open_row(json, a, column, "line", "function");
	put_place(json, a, line->file, line->line, line->inlined);
	json_text(json_key(json, "text"),
	    annotation_source(a, line->file, line->line));
	put_weight(json, a, column, &line->self, &a->whole);
	json_u64(json_key(json, "total"), line->total.of[column].amount);
	flat_close_json(json);
}

static void
put_instruction(struct json *json, const struct annotation *a, size_t column,
    const struct annotated_instruction *insn)
{
	const struct instruction *decoded = &insn->decoded;

	open_row(json, a, column, "instruction", "function");
	put_address(json, "address", insn->address);
	json_u64_if(json_key(json, "size"), decoded->size != 0, decoded->size);
	json_text(
	    json_key(json, "text"), decoded->size != 0 ? decoded->text : NULL);
	if (decoded->has_target)
		put_address(json, "target", decoded->target);
	else
		json_none(json_key(json, "target"));
	json_text(json_key(json, "callee"), insn->callee);
	put_place(json, a, insn->file, insn->line, insn->inlined);
	put_weight(json, a, column, instruction_tallies(insn), &a->whole);
	flat_close_json(json);
}

void
annotation_put_json(const struct annotation *a, FILE *stream)
{
	struct writer out;
	struct json json = { .out = &out };

	writer_start(&out, stream);
	for (size_t column = 0; column < a->hot->ncolumns; column++) {
		put_function(&json, a, column);
		if (a->whole.of[column].samples == 0)
			continue;
		for (size_t i = 0; i < a->nlines; i++)
			if (a->lines[i].shown)
				put_line(&json, a, column, &a->lines[i]);
		for (size_t i = 0; i < a->ninstructions; i++)
			if (a->options->instructions &&
			    a->instructions[i].shown)
				put_instruction(
				    &json, a, column, &a->instructions[i]);
	}
	(void)writer_flush(&out);
}
