#include "analysis/format/firefox_track.h"

#include <inttypes.h>

#include "analysis/util/text.h"
#include "base/array.h"

enum { PHASE_INSTANT, PHASE_INTERVAL };

enum marker_type { AS_STATE, AS_WAKEUP, AS_MARK, AS_PROCESS };

struct track_marker {
	uint64_t start_ns, end_ns;
	const char *name;
	enum firefox_category category;
	enum marker_type type;
	uint32_t index; /* of an interval, a mark or a task */
};

/* Numbers the items that a track uses, since its tables are its own. */
struct numbering {
	struct table number_of;
	uint32_t *items;
	size_t count, capacity;
};

struct track {
	struct firefox_writer *w;
	struct json *json;
	struct timed_stacks *t;
	struct numbering stacks;    /* of named nodes */
	struct numbering frames;    /* of labels; each is also a function */
	struct numbering resources; /* of strings, which name objects */
	struct labels strings;
	struct node_path path;
	struct track_marker *markers;
	size_t nmarkers, marker_capacity;
};

void
firefox_put_ms(struct json *json, uint64_t ns)
{
	struct writer *out = json_raw(json);
	char digits[DECIMAL_DIGITS];
	/* The leading 1 keeps the fraction's zeros, and becomes the point. */
	size_t size = format_decimal(digits, NS_PER_MS + ns % NS_PER_MS);

	put_decimal(out, ns / NS_PER_MS);
	digits[0] = '.';
	while (digits[size - 1] == '0')
		size--;
	if (size > 1)
		put_bytes(out, digits, size);
}

static uint32_t
number(struct track *k, struct numbering *n, uint32_t item)
{
	const uint32_t known = table_get(&n->number_of, item);

	if (known != TABLE_NONE)
		return known;
	if (!ARRAY_RESERVE(n->items, n->capacity, n->count + 1) ||
	    !table_add(&n->number_of, item, (uint32_t)n->count)) {
		k->w->failed = true;
		return 0;
	}
	n->items[n->count] = item;
	return (uint32_t)n->count++;
}

static void
numbering_free(struct numbering *n)
{
	table_free(&n->number_of);
	free(n->items);
}

/* NULL is a text for which there was no memory. */
static uint32_t
string(struct track *k, const char *text)
{
	const uint32_t index = text != NULL ?
	    labels_intern(&k->strings, text, NULL, LABEL_USER) :
	    TABLE_NONE;

	k->w->failed |= index == TABLE_NONE;
	return index;
}

/* A stack's row comes after its caller's. */
static void
put_stack(struct track *k, uint32_t node)
{
	if (node == PROFILE_NONE) {
		json_none(k->json);
		return;
	}
	if (table_get(&k->stacks.number_of, node) == TABLE_NONE) {
		if (node_path_move(&k->path, k->t->names.nodes, node))
			for (size_t i = k->path.shared; i < k->path.depth; i++)
				(void)number(k, &k->stacks, k->path.nodes[i]);
		else
			k->w->failed = true;
	}
	json_u64(k->json, number(k, &k->stacks, node));
}

/* A table's column, of which `put_cell' writes the value in row `i'. */
#define COLUMN(json, name, count, put_cell)           \
	do {                                          \
		json_open(json_key(json, name), '['); \
		for (size_t i = 0; i < (count); i++)  \
			(put_cell);                   \
		json_close(json, ']');                \
	} while (0)

static void
put_constant(
    struct json *json, const char *name, size_t count, const char *value)
{
	COLUMN(json, name, count, put_string(json_raw(json), value));
}

static void
open_table(struct json *json, const char *name, size_t count)
{
	json_new_line(json);
	json_open(json_key(json, name), '{');
	json_u64(json_key(json, "length"), count);
}

static void
put_weights(struct track *k, struct key_span run)
{
	const struct timeline_sample *all = k->t->timeline->samples;
	const struct series *series = &k->t->report->series[run.keys[0].rank];
	struct json *json = k->json;

	if (series_amount_is_ns(series))
		COLUMN(json, "weight", run.count,
		    firefox_put_ms(json, all[run.keys[i].index].weight));
	else if (series_is_weighed(series))
		COLUMN(json, "weight", run.count,
		    json_u64(json, all[run.keys[i].index].weight));
	else
		json_none(json_key(json, "weight"));
	json_text(json_key(json, "weightType"),
	    series_amount_is_ns(series) ? "tracing-ms" : "samples");
	/* This draws the graph of CPU use. */
	if (event_is_time(series->event) && !event_is_weighed(series->event))
		COLUMN(json, "threadCPUDelta", run.count,
		    json_u64(json, all[run.keys[i].index].weight));
}

static void
put_samples(struct track *k, struct key_span run)
{
	const struct timeline_sample *all = k->t->timeline->samples;
	struct json *json = k->json;

	open_table(json, "samples", run.count);
	COLUMN(json, "stack", run.count,
	    put_stack(k, timed_sample_node(k->t, &all[run.keys[i].index])));
	COLUMN(json, "time", run.count,
	    firefox_put_ms(json, all[run.keys[i].index].time_ns));
	if (run.count > 0) {
		put_weights(k, run);
	} else {
		json_none(json_key(json, "weight"));
		json_text(json_key(json, "weightType"), "samples");
	}
	json_close(json, '}');
}

static void
add_marker(struct track *k, struct track_marker marker)
{
	if (ARRAY_RESERVE(k->markers, k->marker_capacity, k->nmarkers + 1))
		k->markers[k->nmarkers++] = marker;
	else
		k->w->failed = true;
}

static enum firefox_category
mark_category(const struct timeline_mark *mark)
{
	if (mark->kind == MARK_REGION)
		return CATEGORY_REGION;
	return mark->kind == MARK_EXEC ? CATEGORY_OTHER : CATEGORY_MISSING;
}

static void
gather_markers(struct track *k, uint32_t task)
{
	const struct timeline *line = k->t->timeline;
	struct key_span span = items_of_task(&k->t->marks, task);

	for (size_t i = 0; i < span.count; i++) {
		const struct timeline_mark *m =
		    &line->marks[span.keys[i].index];

		add_marker(k,
		    (struct track_marker) { m->start_ns, m->end_ns,
			mark_title(m), mark_category(m), AS_MARK,
			span.keys[i].index });
	}
	if (task == line->ntasks)
		return;
	if (line->tasks[task].process == task)
		add_marker(k,
		    (struct track_marker) { line->tasks[task].start_ns,
			line->tasks[task].end_ns, "process", CATEGORY_OTHER,
			AS_PROCESS, task });
	span = items_of_task(&k->t->intervals, task);
	for (size_t i = 0; i < span.count; i++) {
		const struct timeline_interval *v =
		    &line->intervals[span.keys[i].index];

		add_marker(k,
		    (struct track_marker) { v->start_ns, v->end_ns,
			task_state_name(v->state), CATEGORY_STATE, AS_STATE,
			span.keys[i].index });
	}
	span = items_of_task(&k->t->wakeups, task);
	for (size_t i = 0; i < span.count; i++) {
		const uint64_t at = line->intervals[span.keys[i].index].end_ns;

		add_marker(k,
		    (struct track_marker) { at, at, "wakeup", CATEGORY_STATE,
			AS_WAKEUP, span.keys[i].index });
	}
}

/* The stack that the profiler shows with a marker. */
static void
put_cause(struct track *k, uint32_t leaf, uint64_t time_ns)
{
	if (timed_node(k->t, leaf) == PROFILE_NONE)
		return;
	json_open(json_key(k->json, "cause"), '{');
	firefox_put_ms(json_key(k->json, "time"), time_ns);
	(void)json_key(k->json, "stack");
	put_stack(k, timed_node(k->t, leaf));
	json_close(k->json, '}');
}

static void
put_state(struct track *k, const struct timeline_interval *v)
{
	const struct task_text waker = waker_text(k->t->timeline, v);
	const uint32_t waker_node = timed_node(k->t, v->waker_stack);
	struct json *json = k->json;

	json_text(json_key(json, "type"), "State");
	if (v->cpu >= 0)
		json_u64(json_key(json, "cpu"), (uint64_t)v->cpu);
	if (waker.text[0] != '\0')
		json_text(json_key(json, "waker"), waker.text);
	if (waker_node != PROFILE_NONE)
		json_u64(json_key(json, "wakerStack"),
		    string(k, timed_stack_text(k->t, waker_node)));
	if (v->lock != 0)
		put_format(json_raw(json_key(json, "lock")),
		    "\"0x%" PRIx64 "\"", v->lock);
	if (interval_is_cut(v))
		json_text(json_key(json, "cut"), "it lasted longer");
	put_cause(k, v->stack, v->start_ns);
}

static void
put_wakeup(struct track *k, const struct timeline_interval *v)
{
	json_text(json_key(k->json, "type"), "Wakeup");
	json_text(json_key(k->json, "woken"),
	    task_text(k->t->timeline, v->task).text);
	put_cause(k, v->waker_stack, v->end_ns);
}

static void
put_mark(struct json *json, const struct timeline_mark *mark)
{
	if (mark->kind == MARK_REGION) {
		json_text(json_key(json, "type"), "Region");
	} else if (mark->kind == MARK_EXEC) {
		json_text(json_key(json, "type"), "Program");
		json_text(json_key(json, "command"), mark->name);
	} else {
		json_text(json_key(json, "type"), "Missing");
		if (mark->count != 0)
			json_u64(json_key(json, "count"), mark->count);
		if (mark->cpu >= 0)
			json_u64(json_key(json, "cpu"), (uint64_t)mark->cpu);
	}
}

static void
put_process(struct track *k, const struct timeline_task *task)
{
	char *text = NULL;
	size_t size;
	FILE *words;

	json_text(json_key(k->json, "type"), "Program");
	if (task->argc == 0 || k->t->report->options.no_args) {
		json_text(json_key(k->json, "command"), task->name);
		return;
	}
	if ((words = open_memstream(&text, &size)) == NULL) {
		k->w->failed = true;
		return;
	}
	for (uint32_t i = 0; i < task->argc; i++) {
		(void)fputs(i > 0 ? " " : "", words);
		text_put_shell(words, task->argv[i]);
	}
	if ((task->flags & TIMELINE_TASK_ARGV_CUT) != 0)
		(void)fputs(" ...", words);
	k->w->failed |= fclose(words) != 0;
	json_text(json_key(k->json, "command"), text);
	free(text);
}

static void
put_payload(struct track *k, const struct track_marker *marker)
{
	const struct timeline *line = k->t->timeline;

	json_open(k->json, '{');
	switch (marker->type) {
	case AS_STATE:
		put_state(k, &line->intervals[marker->index]);
		break;
	case AS_WAKEUP:
		put_wakeup(k, &line->intervals[marker->index]);
		break;
	case AS_MARK:
		put_mark(k->json, &line->marks[marker->index]);
		break;
	case AS_PROCESS:
		put_process(k, &line->tasks[marker->index]);
		break;
	}
	json_close(k->json, '}');
}

static void
put_markers(struct track *k)
{
	const struct track_marker *m = k->markers;
	const size_t count = k->nmarkers;
	struct json *json = k->json;

	open_table(json, "markers", count);
	COLUMN(json, "name", count, json_u64(json, string(k, m[i].name)));
	COLUMN(json, "startTime", count, firefox_put_ms(json, m[i].start_ns));
	COLUMN(json, "endTime", count, firefox_put_ms(json, m[i].end_ns));
	COLUMN(json, "phase", count,
	    json_u64(json,
		m[i].start_ns == m[i].end_ns ? PHASE_INSTANT : PHASE_INTERVAL));
	COLUMN(json, "category", count, json_u64(json, m[i].category));
	COLUMN(json, "data", count, put_payload(k, &m[i]));
	json_close(json, '}');
}

static enum firefox_category
label_category(const struct label *label)
{
	if (label->kind == LABEL_MARK)
		return CATEGORY_OTHER;
	return label->kind == LABEL_KERNEL ? CATEGORY_KERNEL : CATEGORY_USER;
}

static void
put_stack_table(struct track *k)
{
	const struct profile_node *nodes = k->t->names.nodes;
	const struct label *labels = k->t->names.labels.items;
	const uint32_t *used = k->stacks.items;
	const size_t count = k->stacks.count;
	struct json *json = k->json;

	open_table(json, "stackTable", count);
	COLUMN(json, "prefix", count, put_stack(k, nodes[used[i]].caller));
	COLUMN(json, "frame", count,
	    json_u64(json, number(k, &k->frames, nodes[used[i]].location)));
	COLUMN(json, "category", count,
	    json_u64(json, label_category(&labels[nodes[used[i]].location])));
	put_constant(json, "subcategory", count, "0");
	json_close(json, '}');
}

static void
put_frame_table(struct track *k)
{
	static const char *const unknown[] = { "nativeSymbol", "innerWindowID",
		"implementation", "line", "column" };
	const struct label *labels = k->t->names.labels.items;
	const size_t count = k->frames.count;
	struct json *json = k->json;

	open_table(json, "frameTable", count);
	COLUMN(json, "func", count, json_u64(json, i));
	COLUMN(json, "category", count,
	    json_u64(json, label_category(&labels[k->frames.items[i]])));
	put_constant(json, "subcategory", count, "0");
	put_constant(json, "address", count, "-1");
	put_constant(json, "inlineDepth", count, "0");
	for (size_t i = 0; i < nitems(unknown); i++)
		put_constant(json, unknown[i], count, "null");
	json_close(json, '}');
}

static void
put_resource(struct track *k, const struct label *label)
{
	if (label->object == NULL)
		put_string(json_raw(k->json), "-1");
	else
		json_u64(k->json,
		    number(
			k, &k->resources, string(k, path_base(label->object))));
}

static void
put_functions(struct track *k)
{
	const struct label *labels = k->t->names.labels.items;
	const uint32_t *used = k->frames.items;
	size_t count = k->frames.count;
	struct json *json = k->json;

	open_table(json, "funcTable", count);
	COLUMN(json, "name", count,
	    json_u64(json, string(k, labels[used[i]].text)));
	COLUMN(json, "resource", count, put_resource(k, &labels[used[i]]));
	put_constant(json, "isJS", count, "false");
	put_constant(json, "relevantForJS", count, "false");
	put_constant(json, "fileName", count, "null");
	put_constant(json, "lineNumber", count, "null");
	put_constant(json, "columnNumber", count, "null");
	json_close(json, '}');

	count = k->resources.count;
	open_table(json, "resourceTable", count);
	COLUMN(json, "name", count, json_u64(json, k->resources.items[i]));
	put_constant(json, "lib", count, "null");
	put_constant(json, "host", count, "null");
	put_constant(json, "type", count, "1"); /* a library */
	json_close(json, '}');
	put_string(json_raw(json_key(json, "nativeSymbols")),
	    "{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],"
	    "\"functionSize\":[]}");
}

/* The profiler needs distinct ids, so one that is used again gets a suffix. */
static void
put_ids(struct firefox_writer *w, const struct timeline_task *task)
{
	const uint32_t pid = (uint32_t)task->pid, tid = (uint32_t)task->tid;
	const uint32_t owner = table_get(&w->process_by_pid, pid);
	struct writer *out = json_raw(json_key(&w->json, "pid"));

	if (owner == TABLE_NONE)
		w->failed |= !table_add(&w->process_by_pid, pid, task->process);
	put_format(out, "\"%" PRId32, task->pid);
	if (owner != TABLE_NONE && owner != task->process)
		put_format(out, ".%" PRIu32, task->process);
	put_char(out, '"');
	out = json_raw(json_key(&w->json, "tid"));
	if (table_get(&w->used_tids, tid) != TABLE_NONE) {
		put_format(
		    out, "\"%" PRId32 ".%" PRIu32 "\"", task->tid, w->ntracks);
		return;
	}
	w->failed |= !table_add(&w->used_tids, tid, 0);
	put_format(out, "%" PRId32, task->tid);
}

static void
put_life(struct json *json, const char *start, const char *end,
    const struct timeline_task *task)
{
	firefox_put_ms(json_key(json, start), task->start_ns);
	if ((task->flags & TIMELINE_TASK_EXITED) != 0)
		firefox_put_ms(json_key(json, end), task->end_ns);
	else
		json_none(json_key(json, end));
}

/* The event is NULL on a task's first track. */
static void
put_identity(struct firefox_writer *w, uint32_t index, const char *event)
{
	const struct timeline *line = w->stacks.timeline;
	const struct timeline_task whole = { .pid = -1,
		.tid = -1,
		.process = index,
		.name = "[recording]",
		.start_ns = line->start_ns };
	const struct timeline_task *task =
	    index < line->ntasks ? &line->tasks[index] : &whole;
	const struct timeline_task *process =
	    task->process == index ? task : &line->tasks[task->process];
	struct json *json = &w->json;
	char name[512];

	if (event != NULL)
		(void)snprintf(
		    name, sizeof(name), "%.200s [%.200s]", task->name, event);
	json_text(json_key(json, "name"), event != NULL ? name : task->name);
	json_text(json_key(json, "processName"), process->name);
	json_text(json_key(json, "processType"), "default");
	json_bool(
	    json_key(json, "isMainThread"), event == NULL && task == process);
	json_bool(json_key(json, "showMarkersInTimeline"), event == NULL);
	put_ids(w, task);
	put_life(json, "registerTime", "unregisterTime", task);
	put_life(json, "processStartupTime", "processShutdownTime", process);
	put_string(json_raw(json_key(json, "pausedRanges")), "[]");
}

void
firefox_put_track(struct firefox_writer *w, uint32_t task,
    struct key_span samples, bool first)
{
	struct track k = { .w = w, .json = &w->json, .t = &w->stacks };

	json_new_line(k.json);
	json_open(k.json, '{');
	put_identity(w, task,
	    first ? NULL : k.t->report->series[samples.keys[0].rank].title);
	if (first)
		gather_markers(&k, task);
	/* Each table adds to those after it the rows that it refers to. */
	put_samples(&k, samples);
	put_markers(&k);
	if (!w->failed)
		put_stack_table(&k);
	put_frame_table(&k);
	put_functions(&k);
	COLUMN(k.json, "stringArray", k.strings.count,
	    json_text(k.json, k.strings.items[i].text));
	json_close(k.json, '}');
	w->ntracks++;
	numbering_free(&k.stacks);
	numbering_free(&k.frames);
	numbering_free(&k.resources);
	labels_free(&k.strings);
	node_path_free(&k.path);
	free(k.markers);
}

void
firefox_writer_free(struct firefox_writer *w)
{
	timed_stacks_free(&w->stacks);
	table_free(&w->process_by_pid);
	table_free(&w->used_tids);
}
