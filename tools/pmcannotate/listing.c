#include "pmcannotate/listing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "analysis/annotate/annotate.h"
#include "analysis/util/failure.h"
#include "analysis/util/text.h"
#include "base/strings.h"
#include "common/report/pipeline.h"

/* As on FreeBSD, every sample counts alike, whatever its event. */
static double
share_of(const struct tallies *part, const struct tallies *whole)
{
	return (double)tallies_samples(part) / (double)tallies_samples(whole);
}

static void
begin_row(FILE *out, const struct annotation *a, const struct tallies *part)
{
	if (part != NULL && tallies_samples(part) != 0)
		(void)fprintf(out, "%.2f%%", 100 * share_of(part, &a->whole));
	(void)fputs("\t| ", out);
}

static void
print_instructions(FILE *out, const struct annotation *a)
{
	for (size_t i = 0; i < a->ninstructions; i++) {
		const struct annotated_instruction *insn = &a->instructions[i];

		begin_row(out, a, instruction_tallies(insn));
		(void)fprintf(out, "%8" PRIx64 ":\t%s", insn->address,
		    insn->decoded.text);
		if (insn->callee != NULL) {
			(void)fputs(" <", out);
			text_put(out, insn->callee, NULL);
			(void)fputc('>', out);
		}
		(void)fputc('\n', out);
	}
}

/* A line that cannot be read is its file and number. */
static int
print_source(FILE *out, const struct annotation *a)
{
	for (size_t i = 0; i < a->nlines; i++) {
		const struct annotated_line *line = &a->lines[i];
		const char *source =
		    annotation_source(a, line->file, line->line);
		char *shown;

		if (source == NULL || (i > 0 && line[-1].file != line->file)) {
			begin_row(out, a, source == NULL ? &line->self : NULL);
			text_put(out, a->files[line->file].name, NULL);
			(void)fprintf(out, ":%" PRIu32 "\n", line->line);
		}
		if (source == NULL)
			continue;
		if ((shown = source_line_shown(source)) == NULL)
			return failure_no_memory();
		begin_row(out, a, &line->self);
		(void)fprintf(out, "%s\n", shown);
		free(shown);
	}
	if (tallies_samples(&a->no_line) != 0) {
		begin_row(out, a, &a->no_line);
		(void)fputs("(code with no line)\n", out);
	}
	return 0;
}

/* Every function of a file would give the same note, so each is given once. */
static void
warn_once(const struct notes *notes, struct string_set *given)
{
	for (size_t i = 0; i < notes->count; i++) {
		const size_t before = given->count;

		(void)pmci_strings_index(given, notes->lines[i]);
		if (given->count != before)
			warning("%s", notes->lines[i]);
	}
}

static int
print_function(FILE *out, const struct listing_request *request,
    const struct annotation *a)
{
	const char *name = a->function->function->name;
	bool has_source = false;
	int status = 0;

	for (size_t i = 0; !request->instructions && i < a->nfiles; i++)
		has_source |= a->files[i].own && a->files[i].source.nlines != 0;
	(void)fputs("Profile trace for function: ", out);
	text_put(out, name, NULL);
	(void)fprintf(out, "%s [%.2f%%]\n",
	    strchr(name, '(') == NULL ? "()" : "",
	    100 * share_of(&a->whole, &a->hot->whole));
	if (has_source)
		status = print_source(out, a);
	else
		print_instructions(out, a);
	(void)fputc('\n', out);
	return status;
}

static bool
is_in_binary(const struct listing_request *request,
    const struct hot_functions *hot, const struct hot_function *function)
{
	struct image *image = hot_function_image(hot, function);
	const struct stat *status;
	uint32_t machine;

	return image_open_code(image, &machine) == NULL &&
	    (status = image_file_status(image)) != NULL &&
	    status->st_dev == request->status.st_dev &&
	    status->st_ino == request->status.st_ino;
}

static int
refuse_binary(
    const struct listing_request *request, const struct hot_functions *hot)
{
	for (size_t i = 0; i < hot->count; i++)
		if (strcmp(basename(hot->items[i].object->path),
			basename(request->binary)) == 0)
			return failure_set(FAILURE_BAD_INPUT,
			    "\"%s\" is not the build of %s that was recorded; name that build, or record again",
			    request->binary, hot->items[i].object->path);
	if (hot->count == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    "the log has no samples in any function");
	return failure_set(FAILURE_BAD_INPUT,
	    "the log has no samples in \"%s\"; its hottest function is in %s",
	    request->binary, hot->items[0].object->path);
}

static int
by_samples(const void *left, const void *right)
{
	const struct hot_function *a = left, *b = right;
	const int order =
	    compare_u64(tallies_samples(&b->self), tallies_samples(&a->self));

	return order != 0 ? order : compare_u64(a->first_entry, b->first_entry);
}

static int
print_functions(
    FILE *out, const struct listing_request *request, struct hot_functions *hot)
{
	const struct code_options options = { .instructions = true,
		.source = !request->instructions,
		.all = true,
		.context = CODE_OPTIONS_USUAL.context };
	struct string_set given = { 0 };
	size_t found = 0;
	int status = 0;

	if (hot->count > 1)
		qsort(hot->items, hot->count, sizeof(*hot->items), by_samples);
	for (size_t i = 0; status == 0 && i < hot->count; i++) {
		const struct hot_function *function = &hot->items[i];
		struct annotation a;

		if (!is_in_binary(request, hot, function))
			continue;
		if (share_of(&function->self, &hot->whole) < request->least) {
			if (found++ == 0)
				warning(
				    "no function of \"%s\" has %g%% of the samples; lower -l",
				    request->binary, 100 * request->least);
			break;
		}
		found++;
		status = annotation_make(&a, hot, function, &options);
		if (status == 0) {
			warn_once(&a.warnings, &given);
			warn_once(&a.notes, &given);
			status = print_function(out, request, &a);
		}
		annotation_free(&a);
	}
	pmci_strings_free(&given);
	return found != 0 ? status : refuse_binary(request, hot);
}

int
listing_show(void *request, struct report *report, FILE *out)
{
	struct hot_functions hot;
	int status = hot_functions_gather(&hot, report);

	if (status == 0)
		status = print_functions(out, request, &hot);
	if (status == 0 && hot.events_left_out != 0)
		warning(
		    "only the first %d events are counted", EVENT_COLUMNS_MAX);
	if (status == 0)
		pipeline_warn_of_gaps(&report->profile->quality);
	hot_functions_free(&hot);
	return status;
}
