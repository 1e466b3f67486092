/*
 * Perfetto's trace, a run of TracePacket messages. Samples are PerfSamples, on
 * a sequence for each event. The rest are track events, on one more sequence.
 */
#include "analysis/format/format.h"
#include "analysis/format/perfetto_tracks.h"
#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

/* Field numbers, by message. */
enum {
	INTERNED_FUNCTION_NAME = 5,
	INTERNED_FRAME = 6,
	INTERNED_CALLSTACK = 7,
	INTERNED_MAPPING_PATH = 17,
	INTERNED_MAPPING = 19
};
enum { MAPPING_PATH_IDS = 7 };
enum { FRAME_FUNCTION_NAME = 2, FRAME_MAPPING };
enum { CALLSTACK_FRAMES = 2 };
enum {
	SAMPLE_CPU = 1,
	SAMPLE_PID,
	SAMPLE_TID,
	SAMPLE_CALLSTACK,
	SAMPLE_CPU_MODE,
	SAMPLE_TIMEBASE_COUNT,
	SAMPLE_RECORDS_LOST = 17
};
enum { DEFAULTS_PERF_SAMPLE = 12 };
enum { SAMPLE_DEFAULTS_TIMEBASE = 1 };
enum { TIMEBASE_PERIOD = 1, TIMEBASE_FREQUENCY, TIMEBASE_NAME = 10 };

enum { MODE_KERNEL = 1, MODE_USER };

/* What has been interned, by the kind and the index. */
enum known { KNOWN_MAPPING, KNOWN_FRAME, KNOWN_CALLSTACK };

struct sample_encoder {
	struct perfetto_writer *w;
	uint32_t sequence;
	struct table known;
	struct labels paths;
	struct node_path path;
	struct table total_by_cpu; /* indexes of `totals' */
	uint64_t *totals;
	size_t total_capacity;
};

static bool
is_new(struct sample_encoder *e, enum known kind, uint32_t index)
{
	const uint64_t key = (uint64_t)kind << 32 | index;

	if (table_get(&e->known, key) != TABLE_NONE)
		return false;
	e->w->packet.failed |= !table_add(&e->known, key, 0);
	return true;
}

static uint64_t
mapping_id(struct sample_encoder *e, const char *path)
{
	struct perfetto_writer *w = e->w;
	const uint32_t index = labels_intern(
	    &e->paths, path != NULL ? path : "[none]", NULL, LABEL_USER);
	const uint64_t id = (uint64_t)index + 1;

	w->packet.failed |= index == TABLE_NONE;
	if (index == TABLE_NONE || !is_new(e, KNOWN_MAPPING, index))
		return id;
	/* Perfetto puts a slash before each part of a path. */
	path = e->paths.items[index].text;
	perfetto_intern(w, INTERNED_MAPPING_PATH, id, path + (path[0] == '/'));
	message_number(&w->inner, INTERNED_ID, id);
	message_number(&w->inner, MAPPING_PATH_IDS, id);
	message_nest(&w->interned, INTERNED_MAPPING, &w->inner);
	return id;
}

static void
intern_frame(struct sample_encoder *e, uint32_t index)
{
	struct perfetto_writer *w = e->w;
	const struct label *label = &w->t.names.labels.items[index];
	const uint64_t id = (uint64_t)index + 1;
	const uint64_t mapping = mapping_id(e, label->object);

	perfetto_intern(w, INTERNED_FUNCTION_NAME, id, label->text);
	message_number(&w->inner, INTERNED_ID, id);
	message_number(&w->inner, FRAME_FUNCTION_NAME, id);
	message_number(&w->inner, FRAME_MAPPING, mapping);
	message_nest(&w->interned, INTERNED_FRAME, &w->inner);
}

static void
intern_callstack(struct sample_encoder *e, uint32_t node)
{
	struct perfetto_writer *w = e->w;
	const struct profile_node *nodes = w->t.names.nodes;
	const struct node_path *path = &e->path;

	if (!node_path_move(&e->path, nodes, node)) {
		w->packet.failed = true;
		return;
	}
	for (size_t i = path->shared; i < path->depth; i++)
		if (is_new(e, KNOWN_FRAME, nodes[path->nodes[i]].location))
			intern_frame(e, nodes[path->nodes[i]].location);
	message_number(&w->inner, INTERNED_ID, (uint64_t)node + 1);
	for (size_t i = 0; i < path->depth; i++)
		message_number(&w->inner, CALLSTACK_FRAMES,
		    (uint64_t)nodes[path->nodes[i]].location + 1);
	message_nest(&w->interned, INTERNED_CALLSTACK, &w->inner);
}

/* The sum of the weights so far on a CPU, which Perfetto draws as a counter. */
static uint64_t
add_to_total(struct sample_encoder *e, uint32_t cpu, uint64_t weight)
{
	uint32_t at = table_get(&e->total_by_cpu, cpu);

	if (at == TABLE_NONE) {
		at = (uint32_t)e->total_by_cpu.count;
		if (!ARRAY_RESERVE(e->totals, e->total_capacity, at + 1UL) ||
		    !table_add(&e->total_by_cpu, cpu, at)) {
			e->w->packet.failed = true;
			return 0;
		}
		e->totals[at] = 0;
	}
	return e->totals[at] += weight;
}

static void
emit_sample(struct sample_encoder *e, const struct series *series,
    const struct timeline_sample *sample)
{
	struct perfetto_writer *w = e->w;
	const struct profile *p = w->t.report->profile;
	const struct profile_thread *thread =
	    &p->threads[p->entries[sample->entry].thread];
	const uint32_t node = timed_sample_node(&w->t, sample);
	const uint32_t cpu = perfetto_id(sample->cpu);
	const struct label *leaf =
	    &w->t.names.labels.items[w->t.names.nodes[node].location];

	if (is_new(e, KNOWN_CALLSTACK, node))
		intern_callstack(e, node);
	message_present(&w->body, SAMPLE_CPU, cpu);
	message_present(&w->body, SAMPLE_PID, perfetto_id(thread->pid));
	message_present(
	    &w->body, SAMPLE_TID, perfetto_tid(thread->pid, thread->tid));
	message_number(&w->body, SAMPLE_CALLSTACK, (uint64_t)node + 1);
	message_number(&w->body, SAMPLE_CPU_MODE,
	    leaf->kind == LABEL_KERNEL ? MODE_KERNEL : MODE_USER);
	message_number(&w->body, SAMPLE_TIMEBASE_COUNT,
	    add_to_total(e, cpu, series_weight(series, 1, sample->weight)));
	perfetto_emit(w, e->sequence, PACKET_PERF_SAMPLE, sample->time_ns);
}

static void
begin_series(struct sample_encoder *e, const struct series *series)
{
	struct perfetto_writer *w = e->w;

	if (series->event->frequency != 0)
		message_number(
		    &w->body, TIMEBASE_FREQUENCY, series->event->frequency);
	else
		message_number(
		    &w->body, TIMEBASE_PERIOD, series->event->period);
	message_text(&w->body, TIMEBASE_NAME, series->title);
	message_nest(&w->inner, SAMPLE_DEFAULTS_TIMEBASE, &w->body);
	message_nest(&w->body, DEFAULTS_PERF_SAMPLE, &w->inner);
	perfetto_begin_sequence(w, e->sequence);
}

/* Perfetto counts these among its own statistics of the trace. */
static void
emit_losses(struct sample_encoder *e)
{
	struct perfetto_writer *w = e->w;
	const struct timeline *line = w->t.timeline;

	for (size_t i = 0; i < line->nmarks; i++) {
		const struct timeline_mark *mark = &line->marks[i];

		if (mark->kind != MARK_LOST || mark->count == 0)
			continue;
		message_present(&w->body, SAMPLE_CPU, perfetto_id(mark->cpu));
		message_number(&w->body, SAMPLE_RECORDS_LOST, mark->count);
		perfetto_emit(w, e->sequence, PACKET_PERF_SAMPLE, mark->end_ns);
	}
}

static void
emit_series(struct perfetto_writer *w, uint32_t index)
{
	const struct report *report = w->t.report;
	const struct timeline *line = w->t.timeline;
	struct sample_encoder e = { w, .sequence = TRACK_SEQUENCE + 1 + index };

	begin_series(&e, &report->series[index]);
	for (size_t i = 0; i < line->nsamples && !w->packet.failed; i++) {
		const struct timeline_sample *sample = &line->samples[i];

		if (report->series_of[report->profile->entries[sample->entry]
					  .event] == index)
			emit_sample(&e, &report->series[index], sample);
	}
	if (index == w->t.main_series)
		emit_losses(&e);
	table_free(&e.known);
	labels_free(&e.paths);
	node_path_free(&e.path);
	table_free(&e.total_by_cpu);
	free(e.totals);
}

static int
write_perfetto(const struct report *report, struct writer *out)
{
	struct perfetto_writer w = { .out = out };
	int status = timed_stacks_prepare(&w.t, report);

	if (status == 0) {
		perfetto_emit_tracks(&w);
		for (uint32_t i = 0; i < report->nseries; i++)
			if (report->series[i].samples != 0 &&
			    !perfetto_draws_slices(&report->series[i]))
				emit_series(&w, i);
		status = w.packet.failed ? failure_no_memory() : 0;
	}
	perfetto_writer_free(&w);
	return status;
}

static void
explain_perfetto(const struct report *report, struct writer *out)
{
	const struct timeline *line = report->profile->timeline;
	bool unknown_cpu = false;
	size_t sampled = 0;

	for (size_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];

		if (series->samples == 0)
			continue;
		if (perfetto_draws_slices(series)) {
			put_format(out,
			    " %s: Perfetto's samples have no weight, so each wait is a slice, and is in no flame graph\n",
			    series->title);
			continue;
		}
		sampled++;
		if (series_is_weighed(series))
			put_format(out,
			    " %s: Perfetto's flame graphs count these samples as equals, though their weights differ\n",
			    series->title);
	}
	if (sampled > 1)
		put_format(out,
		    " Perfetto's flame graphs may add up the samples of all events; %s picks one\n",
		    front_end->event);
	for (size_t i = 0; i < line->nsamples && !unknown_cpu; i++)
		unknown_cpu = line->samples[i].cpu < 0 &&
		    !perfetto_draws_slices(series_of_event(report,
			report->profile->entries[line->samples[i].entry]
			    .event));
	if (unknown_cpu)
		put_string(out,
		    " samples whose CPU was not recorded are on CPU 0 in Perfetto\n");
	explain_arguments(report, out);
}

const struct report_format format_perfetto = {
	.name = "perfetto",
	.help = "a trace for Perfetto",
	.extensions = { { ".pftrace", "Perfetto", NULL },
	    { ".perfetto-trace", "Perfetto", NULL } },
	.settings = FORMAT_USES_FRAMES | FORMAT_USES_ARGUMENTS,
	.needs_time = true,
	.binary = true,
	.gzip_by_name = true,
	.write = write_perfetto,
	.explain = explain_perfetto,
};
