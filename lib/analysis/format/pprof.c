/* pprof's profile.proto. Each event has two values: samples, and weight. */
#include "analysis/format/format.h"
#include "analysis/format/protobuf.h"
#include "analysis/util/failure.h"
#include "analysis/view/labels.h"
#include "analysis/view/report.h"
#include "analysis/view/tree_walk.h"

/* Field numbers, by message. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_DURATION = 10,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_TAG };
enum { TAG_KEY = 1, TAG_TEXT, TAG_NUMBER };
enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };

enum { DRAIN_BYTES = 64 * 1024 };

struct pprof_encoder {
	const struct report *report;
	const struct profile *profile;
	struct writer *out;
	/* The profile, the field in hand, and the one within that. */
	struct message top, outer, inner;
	struct node_path node_path;
	struct labels strings;
	struct table functions; /* ids, by function and file */
	struct message tags;    /* each thread's, one after another */
	size_t *tags_start;
	uint32_t *column_of; /* by series, or PROFILE_NONE */
	uint32_t ncolumns;
};

/* An index into the string table, which starts with "". */
static uint64_t
string(struct pprof_encoder *e, const char *text)
{
	uint32_t index;

	if (text == NULL || text[0] == '\0')
		return 0;
	index = labels_intern(&e->strings, text, NULL, LABEL_USER);
	e->top.failed |= index == TABLE_NONE;
	return (uint64_t)index + 1;
}

/* Writes out the fields of the profile that are in hand. */
static void
drain(struct pprof_encoder *e)
{
	if (e->top.size > 0)
		put_bytes(e->out, e->top.data, e->top.size);
	e->top.size = 0;
}

static void
emit(struct pprof_encoder *e, unsigned field, struct message *m)
{
	message_nest(&e->top, field, m);
	if (e->top.size >= DRAIN_BYTES)
		drain(e);
}

static void
emit_type(
    struct pprof_encoder *e, unsigned field, const char *name, const char *unit)
{
	message_number(&e->outer, TYPE_NAME, string(e, name));
	message_number(&e->outer, TYPE_UNIT, string(e, unit));
	emit(e, field, &e->outer);
}

static const char *
unit_of(const struct series *series)
{
	return event_is_time(series->event) ? "nanoseconds" : "count";
}

static void
emit_period(struct pprof_encoder *e, const struct series *series)
{
	uint64_t period = series->event->period;

	if (series->event->frequency != 0 || period == 0)
		period = series->weight / max_u64(series->samples, 1);
	emit_type(e, PROFILE_PERIOD_TYPE, series->title, unit_of(series));
	message_number(&e->top, PROFILE_PERIOD, period);
}

static void
emit_types(struct pprof_encoder *e)
{
	const struct report *report = e->report;

	for (size_t i = 0; i < report->nseries; i++) {
		const struct series *series = &report->series[i];
		char name[256] = "samples";

		e->column_of[i] =
		    series->samples != 0 ? e->ncolumns : PROFILE_NONE;
		if (series->samples == 0)
			continue;
		if (series->samples != e->profile->quality.samples)
			(void)snprintf(name, sizeof(name), "%.200s_samples",
			    series->title);
		emit_type(e, PROFILE_SAMPLE_TYPE, name, "count");
		emit_type(
		    e, PROFILE_SAMPLE_TYPE, series->title, unit_of(series));
		if (e->ncolumns == 0) {
			emit_period(e, series);
			message_number(&e->top, PROFILE_DEFAULT_TYPE,
			    string(
				e, series->weight != 0 ? series->title : name));
		}
		e->ncolumns += 2;
	}
	if (e->ncolumns == 0)
		emit_type(e, PROFILE_SAMPLE_TYPE, "samples", "count");
}

static void
add_tag(
    struct pprof_encoder *e, const char *key, unsigned field, uint64_t value)
{
	message_number(&e->inner, TAG_KEY, string(e, key));
	message_number(&e->inner, field, value);
	message_nest(&e->tags, SAMPLE_TAG, &e->inner);
}

static void
encode_tags(struct pprof_encoder *e)
{
	for (size_t i = 0; i < e->profile->nthreads; i++) {
		const struct profile_thread *thread = &e->profile->threads[i];

		add_tag(e, "process", TAG_TEXT, string(e, thread->process));
		add_tag(e, "thread", TAG_TEXT, string(e, thread->name));
		add_tag(e, "pid", TAG_NUMBER, (uint64_t)(int64_t)thread->pid);
		add_tag(e, "tid", TAG_NUMBER, (uint64_t)(int64_t)thread->tid);
		e->tags_start[i + 1] = e->tags.size;
	}
	e->top.failed |= e->tags.failed;
}

static void
emit_sample(struct pprof_encoder *e, const struct profile_entry *entry)
{
	const struct profile_node *nodes = e->profile->nodes;
	const uint32_t column =
	    e->column_of[e->report->series_of[entry->event]];
	const size_t *tags = &e->tags_start[entry->thread];
	uint8_t *end;

	if (!node_path_move(&e->node_path, nodes, entry->leaf) ||
	    !message_reserve(&e->inner, e->node_path.depth * VARINT_MAX)) {
		e->top.failed = true;
		return;
	}
	end = e->inner.data;
	for (size_t i = e->node_path.depth; i-- > 0;)
		end = varint_store(
		    end, (uint64_t)nodes[e->node_path.nodes[i]].location + 1);
	e->inner.size = (size_t)(end - e->inner.data);
	message_nest(&e->outer, SAMPLE_LOCATIONS, &e->inner);
	for (uint32_t i = 0; i < e->ncolumns; i += 2) {
		message_varint(&e->inner, i == column ? entry->samples : 0);
		message_varint(&e->inner,
		    i == column ? min_u64(entry->weight, INT64_MAX) : 0);
	}
	message_nest(&e->outer, SAMPLE_VALUES, &e->inner);
	if (message_reserve(&e->outer, tags[1] - tags[0])) {
		memcpy(e->outer.data + e->outer.size, e->tags.data + tags[0],
		    tags[1] - tags[0]);
		e->outer.size += tags[1] - tags[0];
	}
	emit(e, PROFILE_SAMPLE, &e->outer);
}

/* Similar stacks compress better, and faster, side by side. */
static void
emit_samples(struct pprof_encoder *e)
{
	const struct profile *p = e->profile;
	struct sort_key *keys = entries_in_tree_order(p);

	if (keys == NULL) {
		e->top.failed = true;
		return;
	}
	for (size_t i = 0; i < p->nentries && !e->top.failed; i++)
		emit_sample(e, &p->entries[keys[i].index]);
	free(keys);
}

static void
emit_mapping(struct pprof_encoder *e, size_t index)
{
	const struct profile_mapping *mapping = &e->profile->mappings[index];
	const struct profile_object *object =
	    &e->profile->objects[mapping->object];
	struct message *m = &e->outer;

	message_number(m, MAPPING_ID, index + 1);
	message_number(m, MAPPING_START, mapping->start);
	message_number(m, MAPPING_LIMIT,
	    mapping->start + min_u64(mapping->length, ~mapping->start));
	message_number(m, MAPPING_OFFSET, mapping->offset);
	message_number(m, MAPPING_FILE, string(e, object->path));
	message_number(m, MAPPING_BUILD_ID, string(e, object->build_id));
	/* Or pprof would name it anew, from whatever file is there by then. */
	message_number(m, MAPPING_HAS_FUNCTIONS, 1);
	emit(e, PROFILE_MAPPING, m);
}

static bool
is_program(const struct profile_object *object)
{
	return !object->kernel && object->path[0] == '/' &&
	    strstr(path_base(object->path), ".so") == NULL;
}

/* pprof takes the first for the program's. */
static void
emit_mappings(struct pprof_encoder *e)
{
	const struct profile *p = e->profile;

	for (int programs = 1; programs >= 0; programs--)
		for (size_t i = 0; i < p->nmappings; i++)
			if (is_program(&p->objects[p->mappings[i].object]) ==
			    programs)
				emit_mapping(e, i);
}

/* Emits the function on first sight. */
static uint32_t
function_id(struct pprof_encoder *e, const struct profile_frame *frame)
{
	const struct profile_function *function =
	    &e->profile->functions[frame->function];
	const uint64_t file = string(e, frame->file);
	const uint64_t key = file << 32 | frame->function;
	uint32_t id = table_get(&e->functions, key);

	if (id != TABLE_NONE)
		return id;
	id = (uint32_t)e->functions.count + 1;
	e->top.failed |= !table_add(&e->functions, key, id);
	message_number(&e->inner, FUNCTION_ID, id);
	message_number(&e->inner, FUNCTION_NAME, string(e, function->name));
	message_number(
	    &e->inner, FUNCTION_SYSTEM_NAME, string(e, function->linkage_name));
	message_number(&e->inner, FUNCTION_FILE, file);
	emit(e, PROFILE_FUNCTION, &e->inner);
	return id;
}

static void
emit_location(struct pprof_encoder *e, size_t index)
{
	const struct profile_location *at = &e->profile->locations[index];

	message_number(&e->outer, LOCATION_ID, index + 1);
	message_number(
	    &e->outer, LOCATION_MAPPING, (uint32_t)(at->mapping + 1));
	message_number(&e->outer, LOCATION_ADDRESS, at->pc);
	for (uint32_t i = 0; i < at->nframes; i++) {
		const struct profile_frame *frame =
		    &e->profile->frames[at->first_frame + i];
		const uint32_t function = function_id(e, frame);

		message_number(&e->inner, LINE_FUNCTION, function);
		message_number(&e->inner, LINE_NUMBER, frame->line);
		message_nest(&e->outer, LOCATION_LINE, &e->inner);
	}
	emit(e, PROFILE_LOCATION, &e->outer);
}

static void
encode(struct pprof_encoder *e)
{
	const struct profile *p = e->profile;

	emit_types(e);
	encode_tags(e);
	emit_samples(e);
	emit_mappings(e);
	for (size_t i = 0; i < p->nlocations; i++)
		emit_location(e, i);
	message_number(&e->top, PROFILE_TIME, p->start_wall_ns);
	if (p->quality.wall_ns != PMC_TIME_UNKNOWN)
		message_number(&e->top, PROFILE_DURATION, p->quality.wall_ns);
	for (size_t i = 0; i < e->report->notes.count; i++)
		message_number(&e->top, PROFILE_COMMENT,
		    string(e, e->report->notes.lines[i]));
	message_bytes(&e->top, PROFILE_STRING, "", 0);
	for (size_t i = 0; i < e->strings.count; i++)
		message_bytes(&e->top, PROFILE_STRING, e->strings.items[i].text,
		    e->strings.items[i].length);
	drain(e);
}

static int
write_pprof(const struct report *report, struct writer *out)
{
	struct pprof_encoder e = { report, report->profile, out,
		.tags_start =
		    calloc(report->profile->nthreads + 1, sizeof(size_t)),
		.column_of = calloc(report->nseries + 1, sizeof(uint32_t)) };
	const bool ready = e.tags_start != NULL && e.column_of != NULL;

	if (ready)
		encode(&e);
	free(e.top.data);
	free(e.outer.data);
	free(e.inner.data);
	free(e.tags.data);
	free(e.tags_start);
	free(e.column_of);
	node_path_free(&e.node_path);
	labels_free(&e.strings);
	table_free(&e.functions);
	return ready && !e.top.failed ? 0 : failure_no_memory();
}

const struct report_format format_pprof = {
	.name = "pprof",
	.help = "a profile for pprof",
	.extensions = { { ".pprof", "pprof", NULL } },
	.settings = FORMAT_USES_FRAMES,
	.needs_lines = true,
	.binary = true,
	.gzip = true,
	.write = write_pprof,
};
