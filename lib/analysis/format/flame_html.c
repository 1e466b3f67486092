/* The interactive flame graph. page/model.js describes its data. */
#include "analysis/format/assets.h"
#include "analysis/format/flame.h"
#include "analysis/format/flame_svg.h"
#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/json.h"
#include "analysis/util/text.h"

/* Escaped as the labels are, so that the page shows control codes too. */
static bool
put_raw_text(struct json *json, const char *text)
{
	char *clean = text_clean(text != NULL ? text : "", NULL);

	if (clean == NULL)
		return false;
	json_string(json, clean);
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
	const struct profile_quality *q = &report->profile->quality;

	json_open(json, '{');
	json_bool(json_key(json, "flawed"),
	    q->lost + q->throttled + q->trace_gaps != 0 ||
		q->truncated + q->unnamed > q->samples / 20);
	json_open(json_key(json, "notes"), '[');
	for (size_t i = 0; i < report->notes.count; i++)
		json_string(json, report->notes.lines[i]);
	json_close(json, ']');
	if (!put_raw_text(json_key(json, "command"), report->profile->command))
		return false;
	json_close(json, '}');
	return true;
}

static void
put_series(struct json *json, const struct flame_series *s)
{
	const struct profile_event *event = s->series->event;
	const char *unit = event_is_time(event) ? "ns" : event_counts(event);

	json_open(json, '{');
	json_string(json_key(json, "title"), s->series->title);
	json_string(json_key(json, "unit"), s->weighed ? unit : "samples");
	json_u64(json_key(json, "samples"), s->series->samples);
	json_bool(json_key(json, "sampled"), !event_is_weighed(event));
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
		json_string(json, label->text);
		json_u64(json, label->kind);
		if (first != TABLE_NONE) {
			json_u64(json, first);
		} else {
			json_string(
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

static bool
put_stacks(struct json *json, const struct flame *flame)
{
	const struct named_stacks *stacks = &flame->stacks;
	struct named_path path = { 0 };
	size_t i, frames = 0;

	open_list(json, "stacks");
	for (i = 0; i < stacks->count; i++) {
		const struct named_stack *s = &stacks->items[i];

		if (!named_path_move(&path, stacks, s))
			break;
		json_new_line(json);
		json_u64(json, s->group);
		json_u64(json, s->thread);
		json_u64(json, s->samples);
		json_u64(json,
		    flame->series[s->group].weighed ? s->weight : s->samples);
		json_u64(json, path.shared);
		json_u64(json, path.depth - path.shared);
		for (size_t j = path.shared; j < path.depth; j++)
			json_u64(json, named_path_label(&path, stacks, j));
		frames += path.depth;
	}
	json_close(json, ']');
	json_new_line(json);
	json_u64(json_key(json, "stackCount"), i);
	json_u64(json_key(json, "frameCount"), frames);
	node_path_free(&path.node_path);
	return i == stacks->count;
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
		json_null(json_key(json, "baseline"));
	} else {
		json_new_line(json);
		if (!put_run(json_key(json, "baseline"), baseline))
			return false;
	}
	open_list(json, "series");
	for (size_t i = 0; i < report->nseries; i++)
		put_series(json, &flame->series[i]);
	json_close(json, ']');
	open_list(json, "threads");
	if (!put_threads(json, flame, report->profile, false) ||
	    (baseline != NULL &&
		!put_threads(json, flame, baseline->profile, true)))
		return false;
	json_close(json, ']');
	if (!put_labels(json, &flame->stacks.labels) ||
	    !put_stacks(json, flame))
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

static int
write_page(const struct report *report, struct writer *out)
{
	const char *page = asset_page;
	struct json json = { .out = out };
	struct flame flame;
	int status = flame_gather(&flame, report, true);

	if (status == 0) {
		page = put_until(out, page, "{{style}}");
		put_string(out, asset_style);
		page = put_until(out, page, "{{profile}}");
		if (!put_profile(&json, &flame, report))
			status = failure_no_memory();
		page = put_until(out, page, "{{script}}");
		put_string(out, asset_script);
		put_string(out, page);
	}
	flame_free(&flame);
	return status;
}

const struct report_format format_flamegraph = {
	.name = "flamegraph",
	.help = "an interactive .html page, or an .svg picture",
	.extensions = { { ".html", "a page", NULL },
	    { ".svg", "a picture", flame_write_svg } },
	.settings =
	    FORMAT_USES_LEAF | FORMAT_USES_FRAMES | FORMAT_USES_BASELINE,
	.write = write_page,
};
