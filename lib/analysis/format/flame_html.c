/* The interactive flame graph. page/model.js describes its data. */
#include <inttypes.h>

#include "analysis/format/assets.h"
#include "analysis/format/flame.h"
#include "analysis/format/flame_svg.h"
#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/text.h"

static void
put_json(struct writer *out, const char *text)
{
	text_put_json(writer_flush(out), text);
}

/* Labels are escaped already, so most need only their quotes. */
static void
put_label_text(struct writer *out, const char *text)
{
	if (strpbrk(text, "\"\\<") != NULL) {
		put_json(out, text);
		return;
	}
	put_char(out, '"');
	put_string(out, text);
	put_char(out, '"');
}

/* Spelt as the labels are, so that the page shows control codes too. */
static bool
put_raw_text(struct writer *out, const char *text)
{
	char *clean = text_clean(text != NULL ? text : "", NULL);

	if (clean == NULL)
		return false;
	put_label_text(out, clean);
	free(clean);
	return true;
}

static void
put_item(struct writer *out, uint64_t value)
{
	put_decimal(out, value);
	put_char(out, ',');
}

static bool
put_run(struct writer *out, const struct report *report)
{
	const struct profile_quality *q = &report->profile->quality;

	put_format(out, "{\"flawed\":%s,\"notes\":[",
	    q->lost + q->throttled + q->trace_gaps != 0 ||
		    q->truncated + q->unnamed > q->samples / 20 ?
		"true" :
		"false");
	for (size_t i = 0; i < report->nnotes; i++) {
		put_string(out, i > 0 ? "," : "");
		put_label_text(out, report->notes[i]);
	}
	put_string(out, "],\"command\":");
	if (!put_raw_text(out, report->profile->command))
		return false;
	put_char(out, '}');
	return true;
}

static void
put_series(struct writer *out, const struct flame *flame, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct flame_series *s = &flame->series[i];
		const char *unit = event_is_time(s->series->event) ?
		    "ns" :
		    event_counts(s->series->event);

		put_string(out, i > 0 ? ",{\"title\":" : "{\"title\":");
		put_label_text(out, s->series->title);
		put_format(out,
		    ",\"unit\":\"%s\",\"samples\":%" PRIu64
		    ",\"sampled\":%s,\"compared\":%s}",
		    s->weighed ? unit : "samples", s->series->samples,
		    event_is_weighed(s->series->event) ? "false" : "true",
		    s->baseline != NULL ? "true" : "false");
	}
}

static bool
put_threads(struct writer *out, const struct flame *flame,
    const struct profile *profile, bool baseline, size_t *count)
{
	for (size_t i = 0; i < profile->nthreads; i++) {
		const struct profile_thread *thread = &profile->threads[i];
		const char *names[] = { thread->process, thread->name };

		put_format(out, "%s[%d,%d,%s", (*count)++ > 0 ? "," : "",
		    thread->pid, thread->tid, baseline ? "true" : "false");
		for (size_t j = 0; j < nitems(names); j++) {
			const bool renamed = baseline &&
			    flame->process_from != NULL &&
			    strcmp(names[j], flame->process_from) == 0;

			put_char(out, ',');
			if (!put_raw_text(
				out, renamed ? flame->process_to : names[j]))
				return false;
		}
		put_char(out, ']');
	}
	return true;
}

/* Each object's path is written once: after that, as the first such label. */
static bool
put_labels(struct writer *out, const struct labels *labels)
{
	struct table first_with = { 0 };
	bool done = true;

	for (uint32_t i = 0; done && i < labels->count; i++) {
		const struct label *label = &labels->items[i];
		const uint32_t first =
		    table_get(&first_with, (uintptr_t)label->object);

		put_string(out, i > 0 ? ",\n[" : "[");
		put_label_text(out, label->text);
		put_char(out, ',');
		put_item(out, label->kind);
		if (first != TABLE_NONE) {
			put_decimal(out, first);
		} else {
			put_label_text(
			    out, label->object != NULL ? label->object : "");
			done =
			    table_add(&first_with, (uintptr_t)label->object, i);
		}
		put_char(out, ']');
	}
	table_free(&first_with);
	return done;
}

static bool
put_stacks(struct writer *out, const struct flame *flame)
{
	const struct named_stacks *stacks = &flame->stacks;
	struct named_path path = { 0 };
	size_t i, frames = 0;

	put_string(out, "\"stacks\":[");
	for (i = 0; i < stacks->count; i++) {
		const struct named_stack *s = &stacks->items[i];

		if (!named_path_move(&path, stacks, s))
			break;
		put_string(out, i > 0 ? ",\n" : "");
		put_item(out, s->group);
		put_item(out, s->thread);
		put_item(out, s->samples);
		put_item(out,
		    flame->series[s->group].weighed ? s->weight : s->samples);
		put_item(out, path.shared);
		put_decimal(out, path.depth - path.shared);
		for (size_t j = path.shared; j < path.depth; j++) {
			put_char(out, ',');
			put_decimal(out, named_path_label(&path, stacks, j));
		}
		frames += path.depth;
	}
	put_format(
	    out, "],\n\"stackCount\":%zu,\"frameCount\":%zu}", i, frames);
	node_path_free(&path.node_path);
	return i == stacks->count;
}

static bool
put_profile(
    struct writer *out, const struct flame *flame, const struct report *report)
{
	const struct report *baseline = report->baseline;
	size_t nthreads = 0;

	put_string(out, "{\"run\":");
	if (!put_run(out, report))
		return false;
	put_string(
	    out, baseline != NULL ? ",\n\"baseline\":" : ",\"baseline\":null");
	if (baseline != NULL && !put_run(out, baseline))
		return false;
	put_string(out, ",\n\"series\":[");
	put_series(out, flame, report->nseries);
	put_string(out, "],\n\"threads\":[");
	if (!put_threads(out, flame, report->profile, false, &nthreads) ||
	    (baseline != NULL &&
		!put_threads(out, flame, baseline->profile, true, &nthreads)))
		return false;
	put_string(out, "],\n\"labels\":[");
	if (!put_labels(out, &flame->stacks.labels))
		return false;
	put_string(out, "],\n");
	return put_stacks(out, flame);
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
	struct flame flame;
	int status = flame_gather(&flame, report, true);

	if (status == 0) {
		page = put_until(out, page, "{{style}}");
		put_string(out, asset_style);
		page = put_until(out, page, "{{profile}}");
		if (!put_profile(out, &flame, report))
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
