/*
 * States are slices and not the scheduler's own events, from which Perfetto
 * would conclude that a CPU was idle whenever it ran no recorded thread.
 */
#include "analysis/format/perfetto_tracks.h"

#include "analysis/util/text.h"

/* Field numbers, by message. */
enum { TREE_PROCESS = 1, TREE_THREAD };
enum { TREE_PID = 1, TREE_PPID, TREE_CMDLINE };
enum { TRACK_UUID = 1, TRACK_NAME, TRACK_PROCESS, TRACK_THREAD, TRACK_PARENT };
enum { PROCESS_PID = 1, PROCESS_NAME = 6 };
enum { THREAD_PID = 1, THREAD_TID, THREAD_NAME = 5 };
enum {
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	EVENT_FLOW = 47,
	EVENT_FLOW_END = 48
};
enum {
	ANNOTATION_NUMBER = 3,
	ANNOTATION_TEXT = 6,
	ANNOTATION_POINTER = 7,
	ANNOTATION_NAME = 10,
	ANNOTATION_TEXT_ID = 17
};
enum { INTERNED_ANNOTATION_TEXT = 29 };

enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT };

/* A track of slices that do not nest, and when its last one ends. */
struct track_in_use {
	uint64_t uuid, end_ns;
};

struct track_encoder {
	struct perfetto_writer *w;
	const struct timeline *line;
	uint32_t ntracks;
	struct table process_tracks, thread_tracks; /* their uuids, by id */
	struct table known_stacks;
	struct track_in_use *in_use;
	size_t nin_use, in_use_capacity;
};

static void
put_clean(struct message *m, unsigned field, const char *text)
{
	char *clean;

	if (text_is_plain(text, NULL)) {
		message_text(m, field, text);
	} else if ((clean = text_clean(text, NULL)) != NULL) {
		message_text(m, field, clean);
		free(clean);
	} else {
		m->failed = true;
	}
}

/* Ends the descriptor that the body holds, and returns its uuid. */
static uint32_t
emit_descriptor(struct track_encoder *e)
{
	message_number(&e->w->body, TRACK_UUID, ++e->ntracks);
	perfetto_emit(
	    e->w, TRACK_SEQUENCE, PACKET_TRACK_DESCRIPTOR, e->line->start_ns);
	return e->ntracks;
}

/* With a parent of 0, it belongs to the whole trace. */
static uint32_t
new_track(struct track_encoder *e, uint32_t parent, const char *name)
{
	message_text(&e->w->body, TRACK_NAME, name);
	message_number(&e->w->body, TRACK_PARENT, parent);
	return emit_descriptor(e);
}

static void
emit_process(struct track_encoder *e, const struct timeline_task *task)
{
	struct perfetto_writer *w = e->w;
	const uint32_t pid = perfetto_id(task->pid);

	if (table_get(&e->process_tracks, pid) != TABLE_NONE)
		return;
	message_present(&w->inner, TREE_PID, pid);
	if (task->parent != PROFILE_NONE)
		message_number(&w->inner, TREE_PPID,
		    perfetto_id(e->line->tasks[task->parent].pid));
	if (task->argc == 0 || w->t.report->options.no_args)
		put_clean(&w->inner, TREE_CMDLINE, task->name);
	else
		for (uint32_t i = 0; i < task->argc; i++)
			put_clean(&w->inner, TREE_CMDLINE, task->argv[i]);
	message_nest(&w->body, TREE_PROCESS, &w->inner);
	perfetto_emit(
	    w, TRACK_SEQUENCE, PACKET_PROCESS_TREE, e->line->start_ns);
	message_present(&w->inner, PROCESS_PID, pid);
	put_clean(&w->inner, PROCESS_NAME, task->name);
	message_nest(&w->body, TRACK_PROCESS, &w->inner);
	w->packet.failed |=
	    !table_add(&e->process_tracks, pid, emit_descriptor(e));
}

/* A sample names its thread by ids alone, so tasks that share them are one. */
static uint32_t
thread_track(struct track_encoder *e, const struct timeline_task *task)
{
	struct perfetto_writer *w = e->w;
	const uint32_t pid = perfetto_id(task->pid);
	const uint32_t tid = perfetto_tid(task->pid, task->tid);
	const uint64_t key = (uint64_t)pid << 32 | tid;
	uint32_t uuid = table_get(&e->thread_tracks, key);

	if (uuid != TABLE_NONE)
		return uuid;
	emit_process(e, &e->line->tasks[task->process]);
	message_present(&w->inner, THREAD_PID, pid);
	message_present(&w->inner, THREAD_TID, tid);
	put_clean(&w->inner, THREAD_NAME, task->name);
	message_nest(&w->body, TRACK_THREAD, &w->inner);
	uuid = emit_descriptor(e);
	w->packet.failed |= !table_add(&e->thread_tracks, key, uuid);
	return uuid;
}

/* Adds the value that `inner' holds to the event in hand. */
static void
annotate(struct perfetto_writer *w, const char *name)
{
	message_text(&w->inner, ANNOTATION_NAME, name);
	message_nest(&w->body, EVENT_ANNOTATION, &w->inner);
}

static void
annotate_number(struct perfetto_writer *w, const char *name, uint64_t value)
{
	message_present(&w->inner, ANNOTATION_NUMBER, value);
	annotate(w, name);
}

static void
annotate_text(struct perfetto_writer *w, const char *name, const char *text)
{
	if (text == NULL || text[0] == '\0')
		return;
	put_clean(&w->inner, ANNOTATION_TEXT, text);
	annotate(w, name);
}

static void
annotate_stack(struct track_encoder *e, const char *name, uint32_t node)
{
	struct perfetto_writer *w = e->w;

	if (node == PROFILE_NONE)
		return;
	if (table_get(&e->known_stacks, node) == TABLE_NONE) {
		const char *text = timed_stack_text(&w->t, node);

		if (text == NULL || !table_add(&e->known_stacks, node, 0)) {
			w->packet.failed = true;
			return;
		}
		perfetto_intern(
		    w, INTERNED_ANNOTATION_TEXT, (uint64_t)node + 1, text);
	}
	message_number(&w->inner, ANNOTATION_TEXT_ID, (uint64_t)node + 1);
	annotate(w, name);
}

static void
emit_event(struct perfetto_writer *w, uint64_t track, enum event_type type,
    uint64_t time_ns)
{
	message_number(&w->body, EVENT_TYPE, type);
	message_number(&w->body, EVENT_TRACK, track);
	perfetto_emit(w, TRACK_SEQUENCE, PACKET_TRACK_EVENT, time_ns);
}

/* The body holds its annotations. Perfetto puts events in order of time. */
static void
emit_slice(struct perfetto_writer *w, uint64_t track, const char *name,
    uint64_t start_ns, uint64_t end_ns)
{
	put_clean(&w->body, EVENT_NAME, name);
	emit_event(
	    w, track, start_ns == end_ns ? INSTANT : SLICE_BEGIN, start_ns);
	if (start_ns != end_ns)
		emit_event(w, track, SLICE_END, end_ns);
}

/* One of the tracks in use that is free at `start_ns', or a new one. */
static uint64_t
free_track(struct track_encoder *e, uint32_t parent, const char *name,
    uint64_t start_ns, uint64_t end_ns)
{
	size_t at = 0;

	while (at < e->nin_use && e->in_use[at].end_ns > start_ns)
		at++;
	if (at == e->nin_use) {
		if (!ARRAY_RESERVE(e->in_use, e->in_use_capacity, at + 1)) {
			e->w->packet.failed = true;
			return 0;
		}
		e->in_use[e->nin_use++].uuid = new_track(e, parent, name);
	}
	e->in_use[at].end_ns = end_ns;
	return e->in_use[at].uuid;
}

/* Whether an arrow leads from the wait's waker to the state after the wait. */
static bool
has_flow(const struct track_encoder *e, size_t index)
{
	const struct timeline_interval *v = &e->line->intervals[index];

	return v->waker != PROFILE_NONE && index + 1 < e->line->nintervals &&
	    v[1].task == v->task;
}

static void
emit_states(struct track_encoder *e, uint32_t task, uint32_t parent)
{
	struct perfetto_writer *w = e->w;
	const struct key_span span = items_of_task(&w->t.intervals, task);
	const uint32_t track =
	    span.count > 0 ? new_track(e, parent, "state") : 0;

	for (size_t i = 0; i < span.count; i++) {
		const uint32_t index = span.keys[i].index;
		const struct timeline_interval *v = &e->line->intervals[index];

		if (v->cpu >= 0)
			annotate_number(w, "cpu", (uint64_t)v->cpu);
		if (v->lock != 0) {
			message_number(&w->inner, ANNOTATION_POINTER, v->lock);
			annotate(w, "futex");
		}
		if (interval_is_cut(v))
			annotate_text(w, "cut", "it lasted longer");
		annotate_stack(e, "stack", timed_node(&w->t, v->stack));
		annotate_text(w, "waker", waker_text(e->line, v).text);
		annotate_stack(
		    e, "waker_stack", timed_node(&w->t, v->waker_stack));
		if (i > 0 && has_flow(e, index - 1))
			message_fixed64(&w->body, EVENT_FLOW_END, index);
		emit_slice(w, track, task_state_name(v->state), v->start_ns,
		    v->end_ns);
	}
}

/* A flow's id is the index of the interval that it leads to. */
static void
emit_wakeups(struct track_encoder *e, uint32_t task, uint32_t track)
{
	struct perfetto_writer *w = e->w;
	const struct key_span span = items_of_task(&w->t.wakeups, task);

	for (size_t i = 0; i < span.count; i++) {
		const uint32_t index = span.keys[i].index;
		const struct timeline_interval *v = &e->line->intervals[index];

		annotate_text(w, "woken", task_text(e->line, v->task).text);
		annotate_stack(e, "stack", timed_node(&w->t, v->waker_stack));
		if (has_flow(e, index))
			message_fixed64(&w->body, EVENT_FLOW, index + 1ULL);
		emit_slice(w, track, "wakeup", v->end_ns, v->end_ns);
	}
}

static void
emit_marks(struct track_encoder *e, size_t task, uint32_t parent)
{
	struct perfetto_writer *w = e->w;
	const struct key_span span = items_of_task(&w->t.marks, task);
	uint64_t regions = 0;

	e->nin_use = 0;
	for (size_t i = 0; i < span.count; i++) {
		const struct timeline_mark *m =
		    &e->line->marks[span.keys[i].index];
		uint64_t track = parent;

		if (m->kind == MARK_REGION) {
			if (regions == 0)
				regions = new_track(e, parent, "regions");
			track = regions;
		} else if (m->kind == MARK_EXEC) {
			annotate_text(w, "program", m->name);
		} else {
			track = free_track(
			    e, parent, "missing data", m->start_ns, m->end_ns);
			if (m->count != 0)
				annotate_number(w, "count", m->count);
			if (m->cpu >= 0)
				annotate_number(w, "cpu", (uint64_t)m->cpu);
		}
		emit_slice(w, track, mark_title(m), m->start_ns, m->end_ns);
	}
}

static void
emit_waits(struct track_encoder *e, struct key_span run, uint32_t parent)
{
	struct perfetto_writer *w = e->w;
	const struct series *series = &w->t.report->series[run.keys[0].rank];

	e->nin_use = 0;
	for (size_t i = 0; perfetto_draws_slices(series) && i < run.count;
	     i++) {
		const struct timeline_sample *sample =
		    &e->line->samples[run.keys[i].index];
		const uint64_t start = excess(sample->time_ns, sample->weight);
		const uint64_t track = free_track(
		    e, parent, series->title, start, sample->time_ns);

		annotate_stack(e, "stack", timed_sample_node(&w->t, sample));
		emit_slice(w, track, series->title, start, sample->time_ns);
	}
}

static void
emit_task(struct track_encoder *e, uint32_t task)
{
	const uint32_t track = thread_track(e, &e->line->tasks[task]);
	struct key_span rest = items_of_task(&e->w->t.samples, task);

	emit_marks(e, task, track);
	emit_states(e, task, track);
	while (rest.count > 0)
		emit_waits(e, samples_take_series(&rest), track);
}

/* One slice for the whole recording, with the report's notes. */
static void
emit_recording(struct track_encoder *e)
{
	const struct notes *notes = &e->w->t.report->notes;
	const uint32_t track = new_track(e, 0, "recording");
	char name[32];

	for (size_t i = 0; i < notes->count; i++) {
		(void)snprintf(name, sizeof(name), "note_%02zu", i + 1);
		annotate_text(e->w, name, notes->lines[i]);
	}
	emit_slice(
	    e->w, track, notes->lines[0], e->line->start_ns, e->line->end_ns);
}

void
perfetto_emit_tracks(struct perfetto_writer *w)
{
	struct track_encoder e = { .w = w, .line = w->t.timeline };

	perfetto_begin_sequence(w, TRACK_SEQUENCE);
	emit_recording(&e);
	emit_marks(&e, e.line->ntasks, 0);
	/* A flow must begin before it ends, though both have the same time. */
	for (uint32_t i = 0; i < e.line->ntasks; i++)
		if (items_of_task(&w->t.wakeups, i).count != 0)
			emit_wakeups(
			    &e, i, thread_track(&e, &e.line->tasks[i]));
	for (uint32_t i = 0; i < e.line->ntasks; i++)
		if (timed_task_is_shown(&w->t, i))
			emit_task(&e, i);
	table_free(&e.process_tracks);
	table_free(&e.thread_tracks);
	table_free(&e.known_stacks);
	free(e.in_use);
}
