/* The interactive flame graph. page/profile.js describes its data. */
#include "analysis/format/assets.h"
#include "analysis/format/flame_code.h"
#include "analysis/format/flame_data.h"
#include "analysis/format/flame_svg.h"
#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/json.h"
#include "analysis/util/text.h"

#define ELLIPSIS "\xe2\x80\xa6"

enum {
	PAGE_BYTES = 9800000,       /* with room for the notes, under 10 MB */
	DATA_BYTES_LEAST = 3000000, /* however much the names take */
	COMMANDS_COLUMNS = 1000000, /* of all processes together */
	COMMAND_COLUMNS_LEAST = 80
};

/* Escaped as the labels are, so that the page shows control codes too. */
static bool
put_raw_text(struct json *json, const char *text)
{
	char *clean = text_clean(text != NULL ? text : "", NULL);

	if (clean == NULL)
		return false;
	json_text(json, clean);
	free(clean);
	return true;
}

/* Starts a member that is an array, on a line of its own. */
static void
open_list(struct json *json, const char *name)
{
	json_new_line(json);
	json_open(json_key(json, name), '[');
}

static bool
put_run(struct json *json, const struct report *report)
{
	json_open(json, '{');
	json_open(json_key(json, "notes"), '[');
	for (size_t i = 0; i < report->notes.count; i++) {
		json_open(json, '[');
		json_text(json, report->notes.lines[i]);
		json_bool(json, flame_note_is_flaw(report, i));
		json_close(json, ']');
	}
	json_close(json, ']');
	json_bool(
	    json_key(json, "marksCuts"), profile_marks_cuts(report->profile));
	if (!put_raw_text(json_key(json, "command"), report_command(report)))
		return false;
	json_close(json, '}');
	return true;
}

static void
put_series(struct json *json, const struct report *report,
    const struct flame_series *s)
{
	static const char *const models[] = { [NOISE_SAMPLES] = "samples",
		[NOISE_WAITS] = "waits",
		[NOISE_NONE] = "none" };
	const struct profile_event *event = s->series->event;
	const char *unit = event_is_time(event) ? "ns" : event_counts(event);

	json_open(json, '{');
	json_text(json_key(json, "title"), s->series->title);
	json_text(json_key(json, "unit"), s->weighed ? unit : "samples");
	json_u64(json_key(json, "samples"), s->series->samples);
	json_bool(json_key(json, "sampled"),
	    series_has_sampling_error(s->series, &report->profile->quality));
	json_text(
	    json_key(json, "model"), models[series_noise_model(s->series)]);
	json_bool(json_key(json, "compared"), s->baseline != NULL);
	json_close(json, '}');
}

static bool
put_threads(struct json *json, const struct flame *flame,
    const struct profile *profile, bool baseline)
{
	for (size_t i = 0; i < profile->nthreads; i++) {
		const struct profile_thread *thread = &profile->threads[i];
		const char *names[] = { thread->process, thread->name };

		json_open(json, '[');
		json_i64(json, thread->pid);
		json_i64(json, thread->tid);
		json_bool(json, baseline);
		for (size_t j = 0; j < nitems(names); j++) {
			const bool renamed = baseline &&
			    flame->pairing.process_from != NULL &&
			    strcmp(names[j], flame->pairing.process_from) == 0;

			if (!put_raw_text(json,
				renamed ? flame->pairing.process_to : names[j]))
				return false;
		}
		json_close(json, ']');
	}
	return true;
}

/* Each object's path is written once: after that, as the first such label. */
static bool
put_labels(struct json *json, const struct labels *labels)
{
	struct table first_with = { 0 };
	bool done = true;

	open_list(json, "labels");
	for (uint32_t i = 0; done && i < labels->count; i++) {
		const struct label *label = &labels->items[i];
		const uint32_t first =
		    table_get(&first_with, (uintptr_t)label->object);

		json_new_line(json);
		json_open(json, '[');
		json_text(json, label->text);
		json_u64(json, label->kind);
		if (first != TABLE_NONE) {
			json_u64(json, first);
		} else {
			json_text(
			    json, label->object != NULL ? label->object : "");
			done =
			    table_add(&first_with, (uintptr_t)label->object, i);
		}
		json_close(json, ']');
	}
	json_close(json, ']');
	table_free(&first_with);
	return done;
}

/* The arguments with blanks between them, cut to so many columns. */
static bool
put_command(struct json *json, const struct timeline_task *task, size_t columns)
{
	char *text = NULL;
	size_t size = 0, kept;
	FILE *out = open_memstream(&text, &size);

	if (out == NULL)
		return false;
	for (uint32_t i = 0; task->argv != NULL && i < task->argc; i++) {
		(void)fputs(i > 0 ? " " : "", out);
		text_put_shell(out, task->argv[i]);
	}
	if ((task->flags & TIMELINE_TASK_ARGV_CUT) != 0)
		(void)fputs(" " ELLIPSIS, out);
	if (fflush(out) == 0 && (kept = text_fit(text, &columns)) < size &&
	    fseek(out, (long)kept, SEEK_SET) == 0)
		(void)fputs(ELLIPSIS, out);
	if (fclose(out) != 0) {
		free(text);
		return false;
	}
	text[size] = '\0';
	json_text(json, text);
	free(text);
	return true;
}

static bool
put_timeline(struct json *json, const struct timeline *line, bool no_args)
{
	size_t commands = 1;

	for (size_t i = 0; i < line->ntasks; i++)
		commands += line->tasks[i].argv != NULL;
	json_open(json, '{');
	json_u64(json_key(json, "start"), line->start_ns);
	json_u64(json_key(json, "end"), line->end_ns);
	json_bool(json_key(json, "hasSwitches"), line->has_switches);
	json_bool(json_key(json, "hasWakeups"), line->has_wakeups);
	open_list(json, "tasks");
	for (size_t i = 0; i < line->ntasks; i++) {
		const struct timeline_task *task = &line->tasks[i];

		json_new_line(json);
		json_open(json, '[');
		json_i64(json, task->pid);
		json_i64(json, task->tid);
		json_u64(json, task->process);
		json_u64(json, task->flags);
		json_u64(json, task->start_ns);
		json_u64(json, task->end_ns);
		if (!put_raw_text(json, task->name))
			return false;
		if (no_args)
			json_text(json, "");
		else if (!put_command(json, task,
			     max_u64(COMMANDS_COLUMNS / commands,
				 COMMAND_COLUMNS_LEAST)))
			return false;
		json_close(json, ']');
	}
	json_close(json, ']');
	json_close(json, '}');
	return true;
}

/* Two runs have no time in common, so a comparison has no timeline. */
static const struct timeline *
shown_timeline(const struct report *report)
{
	const struct timeline *line = report->profile->timeline;

	return report->baseline == NULL && line != NULL &&
		line->end_ns > line->start_ns ?
	    line :
	    NULL;
}

static bool
put_profile(
    struct json *json, const struct flame *flame, const struct report *report)
{
	const struct report *baseline = report->baseline;

	json_open(json, '{');
	if (!put_run(json_key(json, "run"), report))
		return false;
	if (baseline == NULL) {
		json_none(json_key(json, "baseline"));
	} else {
		json_new_line(json);
		if (!put_run(json_key(json, "baseline"), baseline))
			return false;
	}
	open_list(json, "warnings");
	for (size_t i = 0; i < flame->warnings.count; i++)
		json_text(json, flame->warnings.lines[i]);
	json_close(json, ']');
	json_new_line(json);
	if (shown_timeline(report) == NULL)
		json_none(json_key(json, "timeline"));
	else if (!put_timeline(json_key(json, "timeline"),
		     shown_timeline(report), report->options.no_args))
		return false;
	open_list(json, "series");
	for (size_t i = 0; i < report->nseries; i++)
		put_series(json, report, &flame->series[i]);
	json_close(json, ']');
	open_list(json, "threads");
	if (!put_threads(json, flame, report->profile, false) ||
	    (baseline != NULL &&
		!put_threads(json, flame, baseline->profile, true)))
		return false;
	json_close(json, ']');
	if (!put_labels(json, &flame->stacks.labels) ||
	    !flame_put_code(json_key(json, "code"), report))
		return false;
	json_close(json, '}');
	return true;
}

/* Copies the page up to a mark, and returns what follows the mark. */
static const char *
put_until(struct writer *out, const char *page, const char *mark)
{
	const char *found = strstr(page, mark);

	put_bytes(out, page, (size_t)(found - page));
	return found + strlen(mark);
}

/* Writes the profile but for its bulk, and takes its size from *room. */
static bool
put_measured_profile(
    struct writer *out, const struct flame *flame, size_t *room)
{
	struct json json = { .out = malloc(sizeof(struct writer)) };
	char *text = NULL;
	size_t size = 0;
	FILE *memory = json.out != NULL ? open_memstream(&text, &size) : NULL;
	bool ok = memory != NULL;

	if (ok) {
		writer_start(json.out, memory);
		ok = put_profile(&json, flame, flame->report);
		ok &= ferror(writer_flush(json.out)) == 0;
		ok &= fclose(memory) == 0;
	}
	if (ok)
		put_bytes(out, text, size);
	*room = max_u64(excess(*room, size), DATA_BYTES_LEAST);
	free(json.out);
	free(text);
	return ok;
}

static bool
put_page(struct writer *out, const struct flame *flame)
{
	const char *page = put_until(out, asset_page, "{{style}}");
	size_t room = PAGE_BYTES - strlen(asset_script);
	struct json json = { .out = out };

	put_string(out, asset_style);
	page = put_until(out, page, "{{profile}}");
	if (!put_measured_profile(out, flame, &room))
		return false;
	page = put_until(out, page, "{{data}}");
	if (!flame_put_data(&json, flame, shown_timeline(flame->report), room))
		return false;
	page = put_until(out, page, "{{script}}");
	put_string(out, asset_script);
	put_string(out, page);
	return true;
}

static int
write_page(const struct report *report, struct writer *out)
{
	struct flame flame;
	int status = flame_gather(&flame, report, true);

	if (status == 0 && !put_page(out, &flame))
		status = failure_no_memory();
	flame_free(&flame);
	return status;
}

const struct report_format format_flamegraph = {
	.name = "flamegraph",
	.help = "an interactive .html page, or an .svg picture",
	.extensions = { { ".html", "a page", NULL },
	    { ".svg", "a picture", flame_write_svg } },
	.settings = FORMAT_USES_LEAF | FORMAT_USES_FRAMES |
	    FORMAT_USES_BASELINE | FORMAT_USES_ARGUMENTS,
	.needs_time = true,
	.reads_tracks = true,
	.write = write_page,
};
