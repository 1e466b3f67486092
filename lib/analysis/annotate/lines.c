#include "analysis/annotate/lines.h"

#include <inttypes.h>

#include "analysis/elf/untrusted_open.h"
#include "analysis/util/front_end.h"
#include "base/array.h"
#include "base/table.h"

/* An image's strings are interned, so a file is known by its name's address. */
struct line_finder {
	struct annotation *a;
	struct table file_by_name, line_by_place;
	bool failed;
};

static uint32_t
intern_file(struct line_finder *f, const char *name)
{
	struct annotation *a = f->a;
	const uint32_t at = table_get(&f->file_by_name, (uintptr_t)name);

	if (at != TABLE_NONE)
		return at;
	if (!ARRAY_RESERVE(a->files, a->file_capacity, a->nfiles + 1) ||
	    !table_add(
		&f->file_by_name, (uintptr_t)name, (uint32_t)a->nfiles)) {
		f->failed = true;
		return TABLE_NONE;
	}
	a->files[a->nfiles] = (struct annotated_file) { .name = name };
	return (uint32_t)a->nfiles++;
}

/* The result lasts until the next call. NULL if out of memory. */
static struct annotated_line *
intern_line(struct line_finder *f, uint32_t file, uint32_t line)
{
	struct annotation *a = f->a;
	const uint64_t key = (uint64_t)file << 32 | line;
	const uint32_t at = table_get(&f->line_by_place, key);

	if (at != TABLE_NONE)
		return &a->lines[at];
	if (file == TABLE_NONE ||
	    !ARRAY_RESERVE(a->lines, a->line_capacity, a->nlines + 1) ||
	    !table_add(&f->line_by_place, key, (uint32_t)a->nlines)) {
		f->failed = true;
		return NULL;
	}
	a->lines[a->nlines] =
	    (struct annotated_line) { .file = file, .line = line };
	return &a->lines[a->nlines++];
}

/* A recursive function that is inlined has one line in several frames. */
static bool
is_repeated(const struct source_frame *frames, size_t index)
{
	for (size_t i = 0; i < index; i++)
		if (frames[i].file == frames[index].file &&
		    frames[i].line == frames[index].line)
			return true;
	return false;
}

static void
place_instruction(struct line_finder *f, struct annotated_instruction *insn)
{
	struct annotation *a = f->a;
	const struct tallies *tallies = instruction_tallies(insn);
	struct source_frame frames[INLINE_DEPTH_MAX];
	const size_t count = image_describe_source(
	    insn->samples != NULL ? insn->samples->image : a->image,
	    insn->address, frames, nitems(frames));

	for (size_t i = 0; i < count; i++) {
		struct annotated_line *line;

		if (frames[i].file == NULL || frames[i].line == 0 ||
		    is_repeated(frames, i))
			continue;
		line = intern_line(
		    f, intern_file(f, frames[i].file), frames[i].line);
		if (line == NULL)
			return;
		tallies_add(&line->total, tallies);
		a->files[line->file].own |= !frames[i].inlined;
		if (frames[i].inlined)
			line->inlined = frames[i].name;
		if (i > 0) {
			a->has_inlined |= insn->samples != NULL;
			continue;
		}
		tallies_add(&line->self, tallies);
		tallies_add(&a->files[line->file].self, tallies);
		insn->file = line->file;
		insn->line = line->line;
		insn->inlined = frames[i].inlined ? frames[i].name : NULL;
	}
	if (insn->line == 0)
		tallies_add(&a->no_line, tallies);
}

/* The latest that the build can have been made; 0 if that is unknown. */
static uint64_t
built_by_ns(const struct annotation *a)
{
	const struct stat *status = image_file_status(a->image);
	const uint64_t recorded = a->hot->report->profile->start_wall_ns;
	const uint64_t written = status != NULL ? modified_ns(status) : 0;

	return recorded != 0 && written != 0 ? min_u64(recorded, written) :
					       max_u64(recorded, written);
}

static void
note_unread_files(struct annotation *a)
{
	const struct annotated_file *first = NULL;
	size_t count = 0;

	for (size_t i = 0; i < a->nfiles; i++) {
		if (a->files[i].source.problem == NULL)
			continue;
		if (count++ == 0 || a->files[i].rank < first->rank)
			first = &a->files[i];
	}
	if (count != 0)
		note(&a->notes, "cannot read %s%s: %s; %s", first->source.path,
		    count > 1 ? ", among others" : "", first->source.problem,
		    front_end->source_map);
}

static bool
read_files(struct annotation *a)
{
	const uint64_t built = built_by_ns(a);

	for (size_t i = 0; i < a->nfiles; i++) {
		struct annotated_file *file = &a->files[i];

		if (!source_file_read(&file->source, file->name, a->options))
			return false;
		file->newer = file->source.problem == NULL && built != 0 &&
		    file->source.modified_ns > built;
		if (file->newer)
			note(&a->warnings,
			    "%s is newer than the build that was recorded, so its lines may have moved",
			    file->source.path);
	}
	for (size_t i = 0; i < a->nlines; i++) {
		struct annotated_file *file = &a->files[a->lines[i].file];

		if (file->newer || file->source.problem != NULL ||
		    a->lines[i].line <= file->source.nlines)
			continue;
		note(&a->warnings,
		    "%s is not the file that was compiled: it has no line %" PRIu32,
		    file->source.path, a->lines[i].line);
		file->newer = true;
	}
	note_unread_files(a);
	return true;
}

/* Lines with no code are added as context, where their text is known. */
static void
choose_shown(struct line_finder *f)
{
	struct annotation *a = f->a;
	const uint64_t context = a->options->context;

	for (size_t i = 0, count = a->nlines; i < count; i++) {
		const uint32_t file = a->lines[i].file, hot = a->lines[i].line;
		const uint64_t last =
		    min_u64(hot + context, a->files[file].source.nlines);

		if (!a->options->all &&
		    !annotation_is_hot(a, &a->lines[i].total))
			continue;
		a->lines[i].shown = true;
		for (uint64_t n = hot > context ? hot - context : 1; n <= last;
		     n++) {
			struct annotated_line *near =
			    intern_line(f, file, (uint32_t)n);

			if (near == NULL)
				return;
			near->shown = true;
		}
	}
}

static bool
comes_before(const struct annotated_file *a, const struct annotated_file *b)
{
	const int order = tallies_compare(&a->self, &b->self);

	if (a->own != b->own)
		return a->own;
	return order != 0 ? order < 0 : a < b;
}

static void
rank_files(struct annotation *a)
{
	for (size_t i = 0; i < a->nfiles; i++)
		for (size_t j = 0; j < a->nfiles; j++)
			a->files[i].rank +=
			    comes_before(&a->files[j], &a->files[i]);
}

static int
by_file_and_number(const void *left, const void *right, void *annotation)
{
	const struct annotation *a = annotation;
	const struct annotated_line *l = left, *r = right;

	return l->file != r->file ?
	    compare_u64(a->files[l->file].rank, a->files[r->file].rank) :
	    compare_u64(l->line, r->line);
}

bool
annotation_add_lines(struct annotation *a)
{
	struct line_finder f = { .a = a };
	const char *problem;

	for (size_t i = 0; !f.failed && i < a->ninstructions; i++)
		if (a->instructions[i].shown ||
		    a->instructions[i].samples != NULL)
			place_instruction(&f, &a->instructions[i]);
	if ((problem = image_lines_problem(a->image)) != NULL)
		note(&a->notes, "%s %s source lines: %s",
		    a->function->object->path,
		    a->nlines == 0 ? "gives no" : "may lack", problem);
	rank_files(a);
	if (!f.failed && a->options->source && !read_files(a))
		f.failed = true;
	if (!f.failed)
		choose_shown(&f);
	if (a->nlines > 1)
		qsort_r(a->lines, a->nlines, sizeof(*a->lines),
		    by_file_and_number, a);
	table_free(&f.file_by_name);
	table_free(&f.line_by_place);
	return !f.failed;
}
