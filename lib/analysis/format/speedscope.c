/*
 * speedscope's JSON. A file is a list of profiles, each a row of stacks with
 * widths and no times. Where the widths are times, an empty stack fills each
 * gap: speedscope draws it as idle, and leaves it out of its percentages.
 */
#include <inttypes.h>

#include "analysis/format/format.h"
#include "analysis/util/failure.h"
#include "analysis/util/json.h"
#include "analysis/view/timed_stacks.h"
#include "base/array.h"

struct speedscope_writer {
	struct json json;
	struct timed_stacks t; /* its labels are the file's frames */
	struct node_path path;
	uint64_t *weights; /* of the profile in hand */
	size_t nweights, weight_capacity;
	uint32_t *open; /* the marks that enclose the one in hand */
	size_t open_capacity;
	size_t nprofiles;
	bool failed;
};

static uint32_t
frame_named(struct speedscope_writer *w, const char *name)
{
	const uint32_t frame =
	    labels_intern(&w->t.names.labels, name, NULL, LABEL_MARK);

	w->failed |= frame == TABLE_NONE;
	return frame;
}

/* The task may be the index `ntasks', which stands for all. */
static void
open_profile(struct speedscope_writer *w, const char *type, size_t task,
    const char *what, const char *unit)
{
	const struct timeline *line = w->t.timeline;
	struct json *json = &w->json;
	char name[768];

	if (task == line->ntasks)
		(void)snprintf(name, sizeof(name), "all threads: %.300s", what);
	else
		(void)snprintf(name, sizeof(name),
		    "%.200s %" PRId32 "/%" PRId32 ": %.300s",
		    line->tasks[task].name, line->tasks[task].pid,
		    line->tasks[task].tid, what);
	json_new_line(json);
	json_open(json, '{');
	json_text(json_key(json, "type"), type);
	json_text(json_key(json, "name"), name);
	json_text(json_key(json, "unit"), unit);
	json_u64(json_key(json, "startValue"), 0);
	json_open(
	    json_key(json, strcmp(type, "sampled") == 0 ? "samples" : "events"),
	    '[');
	w->nweights = 0;
	w->nprofiles++;
}

static void
close_sampled(struct speedscope_writer *w)
{
	uint64_t total = 0;

	json_close(&w->json, ']');
	json_open(json_key(&w->json, "weights"), '[');
	for (size_t i = 0; i < w->nweights; i++) {
		json_u64(&w->json, w->weights[i]);
		total += min_u64(w->weights[i], UINT64_MAX - total);
	}
	json_close(&w->json, ']');
	json_u64(json_key(&w->json, "endValue"), total);
	json_close(&w->json, '}');
}

static void
open_sample(struct speedscope_writer *w, uint64_t weight)
{
	if (ARRAY_RESERVE(w->weights, w->weight_capacity, w->nweights + 1))
		w->weights[w->nweights++] = weight;
	else
		w->failed = true;
	json_open(&w->json, '[');
}

static void
put_frames(struct speedscope_writer *w, uint32_t node)
{
	const struct profile_node *nodes = w->t.names.nodes;

	if (node == PROFILE_NONE)
		return;
	if (!node_path_move(&w->path, nodes, node)) {
		w->failed = true;
		return;
	}
	for (size_t i = 0; i < w->path.depth; i++)
		json_u64(&w->json, nodes[w->path.nodes[i]].location);
}

/* With no node, it is a gap. */
static void
put_sample(struct speedscope_writer *w, uint32_t node, uint64_t weight)
{
	open_sample(w, weight);
	put_frames(w, node);
	json_close(&w->json, ']');
}

static bool
widths_are_times(const struct series *series)
{
	return event_is_time(series->event) && series_has_weights(series);
}

static void
open_series(struct speedscope_writer *w, size_t task,
    const struct series *series, const char *remark)
{
	char what[300];

	if (widths_are_times(series))
		(void)snprintf(
		    what, sizeof(what), "%.200s%s", series->title, remark);
	else
		(void)snprintf(what, sizeof(what), "%.200s (%s)%s",
		    series->title, series_weight_unit(series), remark);
	open_profile(w, "sampled", task, what,
	    widths_are_times(series) ? "nanoseconds" : "none");
}

static void
put_all_threads(struct speedscope_writer *w, uint32_t index)
{
	const struct series *series = &w->t.report->series[index];
	const struct named_stacks *names = &w->t.names;

	if (series->samples == 0)
		return;
	open_series(w, w->t.timeline->ntasks, series, ", not in time order");
	for (size_t i = 0; i < names->count; i++)
		if (names->items[i].group == index)
			put_sample(w, names->items[i].leaf,
			    series_weight(series, names->items[i].samples,
				names->items[i].weight));
	close_sampled(w);
}

static void
put_samples(struct speedscope_writer *w, size_t task, struct key_span run)
{
	const struct series *series = &w->t.report->series[run.keys[0].rank];
	uint64_t now = 0;

	open_series(w, task, series, "");
	for (size_t i = 0; i < run.count; i++) {
		const struct timeline_sample *sample =
		    &w->t.timeline->samples[run.keys[i].index];
		const uint64_t weight =
		    series_weight(series, 1, sample->weight);
		const uint64_t gap =
		    excess(excess(sample->time_ns, weight), now);

		/* A shorter gap is mostly the timer's jitter. */
		if (widths_are_times(series) &&
		    gap > (event_is_weighed(series->event) ? 0 : weight / 2)) {
			put_sample(w, PROFILE_NONE, gap);
			now += gap;
		}
		put_sample(w, timed_sample_node(&w->t, sample), weight);
		now += weight;
	}
	close_sampled(w);
}

/* The state, the stack of a wait, then the waker and its stack. */
static void
put_state(struct speedscope_writer *w, const struct timeline_interval *v)
{
	const struct task_text waker = waker_text(w->t.timeline, v);
	char name[sizeof(waker.text) + 16];

	open_sample(w, v->end_ns - v->start_ns);
	(void)snprintf(name, sizeof(name), "[%s]", task_state_name(v->state));
	json_u64(&w->json, frame_named(w, name));
	put_frames(w, timed_node(&w->t, v->stack));
	if (waker.text[0] != '\0') {
		(void)snprintf(name, sizeof(name), "[woken by %s]", waker.text);
		json_u64(&w->json, frame_named(w, name));
		put_frames(w, timed_node(&w->t, v->waker_stack));
	}
	json_close(&w->json, ']');
}

static void
put_states(struct speedscope_writer *w, size_t task)
{
	const struct key_span span = items_of_task(&w->t.intervals, task);
	const struct timeline_interval *all = w->t.timeline->intervals;

	if (span.count == 0)
		return;
	open_profile(w, "sampled", task, "states", "nanoseconds");
	if (all[span.keys[0].index].start_ns != 0)
		put_sample(w, PROFILE_NONE, all[span.keys[0].index].start_ns);
	for (size_t i = 0; i < span.count; i++)
		put_state(w, &all[span.keys[i].index]);
	close_sampled(w);
}

/* Returns the time that it gave, which is never before `now'. */
static uint64_t
put_event(struct speedscope_writer *w, const struct timeline_mark *mark,
    bool opens, uint64_t now)
{
	now = max_u64(now, opens ? mark->start_ns : mark->end_ns);
	json_open(&w->json, '{');
	json_text(json_key(&w->json, "type"), opens ? "O" : "C");
	json_u64(json_key(&w->json, "at"), now);
	json_u64(json_key(&w->json, "frame"), frame_named(w, mark_title(mark)));
	json_close(&w->json, '}');
	return now;
}

/*
 * Events must nest, as regions do. A stretch of missing data that outlasts the
 * one in which it began holds that one open.
 */
static void
put_marks(struct speedscope_writer *w, size_t task, bool regions)
{
	const struct key_span span = items_of_task(&w->t.marks, task);
	const struct timeline_mark *all = w->t.timeline->marks;
	size_t depth = 0;
	uint64_t now = 0;

	for (size_t i = 0; i < span.count; i++) {
		const struct timeline_mark *mark = &all[span.keys[i].index];

		if ((mark->kind == MARK_REGION) != regions ||
		    mark->start_ns == mark->end_ns)
			continue;
		if (!ARRAY_RESERVE(w->open, w->open_capacity, depth + 1)) {
			w->failed = true;
			return;
		}
		if (depth == 0)
			open_profile(w, "evented", task,
			    regions ? "regions" : "missing data",
			    "nanoseconds");
		while (depth > 0 &&
		    all[w->open[depth - 1]].end_ns <= mark->start_ns)
			now = put_event(w, &all[w->open[--depth]], false, now);
		now = put_event(w, mark, true, now);
		w->open[depth++] = span.keys[i].index;
	}
	if (depth == 0)
		return;
	while (depth > 0)
		now = put_event(w, &all[w->open[--depth]], false, now);
	json_close(&w->json, ']');
	json_u64(json_key(&w->json, "endValue"), now);
	json_close(&w->json, '}');
}

static void
put_profiles(struct speedscope_writer *w)
{
	const struct timed_stacks *t = &w->t;
	const size_t ntasks = t->timeline->ntasks;
	size_t sampled_tasks = 0;

	for (size_t i = 0; i < ntasks; i++)
		sampled_tasks += items_of_task(&t->samples, i).count != 0;
	/* speedscope cannot add profiles up, and opens with the first. */
	for (size_t i = 0; sampled_tasks > 1 && i < t->report->nseries; i++)
		put_all_threads(w, report_series_at(t->report, i));
	for (size_t i = 0; i <= ntasks && !w->failed; i++) {
		struct key_span rest = items_of_task(&t->samples, i);

		while (rest.count > 0)
			put_samples(w, i, samples_take_series(&rest));
	}
	for (size_t i = 0; i <= ntasks && !w->failed; i++) {
		put_states(w, i);
		put_marks(w, i, true);
		put_marks(w, i, false);
	}
	/* It refuses a file with no profile. */
	if (w->nprofiles == 0) {
		open_profile(w, "sampled", ntasks, "no samples", "none");
		close_sampled(w);
	}
}

static void
put_file(struct speedscope_writer *w)
{
	const struct labels *frames = &w->t.names.labels;
	struct json *json = &w->json;

	json_open(json, '{');
	json_text(json_key(json, "$schema"),
	    "https://www.speedscope.app/file-format-schema.json");
	json_text(json_key(json, "exporter"), "libpmc");
	json_text(json_key(json, "name"), timed_title(&w->t));
	json_open(json_key(json, "profiles"), '[');
	put_profiles(w);
	json_close(json, ']');
	json_open(json_key(json, "shared"), '{');
	json_open(json_key(json, "frames"), '[');
	for (size_t i = 0; i < frames->count; i++) {
		json_new_line(json);
		json_open(json, '{');
		json_text(json_key(json, "name"), frames->items[i].text);
		if (frames->items[i].object != NULL)
			json_text(
			    json_key(json, "file"), frames->items[i].object);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
	json_close(json, '}');
	put_char(json->out, '\n');
}

static int
write_speedscope(const struct report *report, struct writer *out)
{
	struct speedscope_writer w = { .json = { .out = out } };
	int status = timed_stacks_prepare(&w.t, report);

	if (status == 0) {
		put_file(&w);
		status = w.failed ? failure_no_memory() : 0;
	}
	timed_stacks_free(&w.t);
	node_path_free(&w.path);
	free(w.weights);
	free(w.open);
	return status;
}

static void
explain_speedscope(const struct report *report, struct writer *out)
{
	for (size_t i = 0; i < report->nseries; i++)
		if (report->series[i].samples != 0 &&
		    !widths_are_times(&report->series[i]))
			put_format(out,
			    " %s: speedscope keeps the order of these samples, but not their times\n",
			    report->series[i].title);
	put_string(out,
	    " speedscope's format has no place for these notes, CPUs, futexes, counts of losses or the tree of processes\n");
}

const struct report_format format_speedscope = {
	.name = "speedscope",
	.help = "each thread's stacks in order, for speedscope",
	.extensions = { { ".speedscope.json", "speedscope", NULL },
	    { ".speedscope.json.gz", "speedscope", NULL } },
	.settings = FORMAT_USES_FRAMES,
	.needs_time = true,
	.gzip_by_name = true,
	.json = true,
	.write = write_speedscope,
	.explain = explain_speedscope,
};
