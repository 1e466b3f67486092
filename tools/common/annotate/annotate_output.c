#include "common/annotate/annotate_output.h"

#include <stdlib.h>
#include <unistd.h>

#include "analysis/annotate/annotate.h"
#include "analysis/annotate/find_functions.h"
#include "analysis/annotate/skid.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"
#include "analysis/view/quality.h"
#include "common/annotate/annotation_json.h"
#include "common/annotate/annotation_table.h"
#include "common/output/terminal.h"
#include "common/report/flat_cells.h"

enum { MATCHES_MAX = 16 };

struct annotate_run {
	const struct annotate_request *request;
	struct report *report;
	struct hot_functions hot;
	bool *chosen; /* by hot function */
	size_t most;  /* to show of those */
	struct notes notes;
	FILE *out;
};

static int
refuse_name(const struct annotate_run *run)
{
	const char *name = run->request->function;
	const struct profile *p = run->report->profile;

	for (size_t i = 0; i < p->nobjects; i++)
		if (strcmp(basename(p->objects[i].path), basename(name)) == 0)
			return failure_set(FAILURE_USAGE,
			    "\"%s\" is a program or library; name one of its functions, or none for the hottest",
			    name);
	if (access(name, F_OK) == 0)
		return failure_set(FAILURE_USAGE,
		    "\"%s\" is a file, and no sampled function; name a recording with %s",
		    name, front_end->input);
	return failure_set(FAILURE_USAGE,
	    "no function with \"%s\" in its name has samples in its own code; the hottest is %.200s",
	    name, run->hot.items[0].function->name);
}

static int
choose_by_name(struct annotate_run *run)
{
	const char *name = run->request->function;
	const enum name_match how =
	    find_functions(&run->hot, name, run->chosen);
	size_t count = 0;

	if (how == MATCH_NONE)
		return refuse_name(run);
	if (how == MATCH_INLINED || how == MATCH_INLINED_PART)
		note(&run->notes,
		    "%s was inlined, so each function that holds it is shown",
		    name);
	for (size_t i = 0; i < run->hot.count; i++)
		count += run->chosen[i];
	run->most =
	    run->request->limit != 0 ? run->request->limit : MATCHES_MAX;
	if (count > run->most && run->request->limit == 0)
		warning(
		    "%zu functions match \"%s\", and the hottest %d are shown; give more of the name",
		    count, name, MATCHES_MAX);
	return 0;
}

/* Few have the kernel's file, and they did not ask for the kernel. */
static void
choose_hottest(struct annotate_run *run)
{
	const size_t most = max_u64(run->request->limit, 1);
	size_t count = 0;

	run->most = SIZE_MAX;
	for (size_t i = 0; i < run->hot.count && count < most;
	     i += run->hot.items[i].copies) {
		const struct hot_function *item = &run->hot.items[i];
		uint32_t machine;
		const char *problem = item->object->kernel ?
		    image_open_code(
			hot_function_image(&run->hot, item), &machine) :
		    NULL;

		count += problem == NULL;
		for (size_t copy = 0; copy < item->copies; copy++)
			run->chosen[i + copy] = problem == NULL;
		if (problem != NULL && run->notes.count == 0)
			note(&run->notes, "the kernel's %s is hotter, but %s",
			    item->function->name, problem);
	}
	if (count == 0)
		run->chosen[0] = true;
}

static int
print_annotation(
    struct annotate_run *run, const struct annotation *a, bool first)
{
	const struct annotate_request *request = run->request;

	for (size_t i = 0; i < a->warnings.count; i++)
		warning("%s", a->warnings.lines[i]);
	if (request->json) {
		annotation_put_json(a, run->out);
		return 0;
	}
	(void)fputs(first ? "" : "\n", run->out);
	return annotation_print(a, request->quiet, run->out);
}

/* One that cannot be shown costs only a warning, if another can. */
static int
print_chosen(struct annotate_run *run)
{
	size_t tried = 0, shown = 0;
	struct failure refusal = { .kind = FAILURE_NONE };

	for (size_t i = 0; i < run->hot.count && tried < run->most; i++) {
		const struct hot_function *item = &run->hot.items[i];
		struct annotation a;
		int status;

		if (!run->chosen[i])
			continue;
		tried++;
		status =
		    annotation_make(&a, &run->hot, item, &run->request->code);
		if (status == 0 && a.problem == NULL) {
			status = print_annotation(run, &a, shown++ == 0);
		} else if (status == 0) {
			if (refusal.kind != FAILURE_NONE)
				warning("%s", refusal.text);
			(void)failure_set(FAILURE_NO_INPUT,
			    "cannot show %.200s of %s: %s",
			    item->function->name, item->object->path,
			    a.problem);
			refusal = *failure_last();
		}
		annotation_free(&a);
		if (status < 0)
			return -1;
	}
	if (shown == 0)
		return failure_restore(&refusal);
	if (refusal.kind != FAILURE_NONE)
		warning("%s", refusal.text);
	return 0;
}

static void
print_notes(const struct annotate_run *run)
{
	const size_t columns = terminal_columns(run->out);
	bool margins = false;

	(void)fputc('\n', run->out);
	for (size_t i = 0; i < run->hot.ncolumns; i++)
		margins |= run->hot.columns[i].sampled;
	flat_put_paragraph(run->out, columns,
	    "shares are of the function's own samples%s",
	    margins ?
		"; \u00b1 is the sampling error at 95% confidence, in percentage points" :
		"");
	for (size_t i = 0; i < run->hot.ncolumns; i++) {
		const struct series *series = run->hot.columns[i].series;

		flat_put_paragraph(run->out, columns, "%s %s", series->title,
		    skid_of(series->event)->text);
	}
	flat_put_notes(run->out, columns, &run->notes, "");
	flat_put_notes(run->out, columns, &run->report->notes, "");
}

static int
annotate(struct annotate_run *run)
{
	const struct profile_quality *quality = &run->report->profile->quality;
	struct writer out;

	if (run->hot.count == 0)
		return failure_set(FAILURE_BAD_INPUT,
		    quality->samples == 0 && quality->filtered != 0 ?
			"the filters left no samples to annotate" :
			"the recording has no samples in any function; record for longer, or more often");
	if ((run->chosen = calloc(run->hot.count, sizeof(bool))) == NULL)
		return failure_no_memory();
	if (run->hot.events_left_out != 0)
		warning(
		    "only %d events fit side by side; choose another with %s",
		    EVENT_COLUMNS_MAX, front_end->event);
	if (run->request->function == NULL)
		choose_hottest(run);
	else if (choose_by_name(run) < 0)
		return -1;
	if (print_chosen(run) < 0)
		return -1;
	if (run->request->json) {
		for (size_t i = 0; i < run->notes.count; i++)
			warning("%s", run->notes.lines[i]);
		writer_start(&out, run->out);
		quality_put_json(run->report, &out);
		(void)writer_flush(&out);
	} else if (!run->request->quiet) {
		print_notes(run);
	}
	return 0;
}

int
annotate_show(void *request, struct report *report, FILE *out)
{
	struct annotate_run run = { request, report, .out = out };
	int status;

	notes_drop_hints(&report->notes);
	status = hot_functions_gather(&run.hot, report);
	if (status == 0)
		status = annotate(&run);
	notes_free(&run.notes);
	free(run.chosen);
	hot_functions_free(&run.hot);
	return status;
}
