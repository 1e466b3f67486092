#include "analysis/view/flat_rows.h"

#include "analysis/util/failure.h"
#include "analysis/view/frame_iter.h"
#include "analysis/view/labels.h"
#include "base/array.h"

static const struct profile *
profile_of(const struct row_mapper *m)
{
	return m->source->report->profile;
}

/* NULL outside a comparison, or for a function of no object. */
static const struct paired_object *
paired_object_of(
    const struct row_mapper *m, const struct profile_function *function)
{
	const struct pairing *pairing = m->source->pairing;

	if (pairing == NULL || function->object == PROFILE_NONE)
		return NULL;
	return &(m->source->baseline ? pairing->baseline_objects :
				       pairing->objects)[function->object];
}

static const char *
object_path(const struct row_mapper *m, const struct profile_function *function)
{
	const struct paired_object *paired = paired_object_of(m, function);

	if (paired != NULL)
		return paired->path;
	return function->object != PROFILE_NONE ?
	    profile_of(m)->objects[function->object].path :
	    NULL;
}

/* Addresses with no name are one row: apart, none would be seen to matter. */
static struct flat_key
key_of_function(struct row_mapper *m, const struct profile_frame *frame)
{
	const struct profile_function *function =
	    &profile_of(m)->functions[frame->function];
	const struct paired_object *paired = paired_object_of(m, function);
	struct flat_key key = { function->name,
		.object = object_path(m, function) };

	if (paired != NULL && paired_object_merges(paired, function)) {
		(void)snprintf(
		    m->text, sizeof(m->text), "[%s]", path_base(paired->path));
		key.name = m->text;
	} else if (!function->named && function->end - function->start <= 1) {
		key.name = "[unnamed]";
	} else if (m->source->pairing != NULL && names_thread(function)) {
		key.name = "[thread]";
	}
	return key;
}

static struct flat_key
key_of_object(struct row_mapper *m, const struct profile_frame *frame)
{
	const struct profile_function *function =
	    &profile_of(m)->functions[frame->function];

	if (function->object == PROFILE_NONE)
		return key_of_function(m, frame);
	return (struct flat_key) { .name = object_path(m, function) };
}

static struct flat_key
key_of_line(struct row_mapper *m, const struct profile_frame *frame)
{
	struct flat_key key = key_of_function(m, frame);

	if (frame->file != NULL && key.name != m->text) {
		key.file = frame->file;
		key.line = frame->line;
	}
	return key;
}

/* Two runs have no ids in common. */
static struct flat_key
key_of_thread(struct row_mapper *m, const struct profile_entry *entry)
{
	const struct profile_thread *thread =
	    &profile_of(m)->threads[entry->thread];
	const struct pairing *pairing = m->source->pairing;
	struct flat_key key = { thread->name, .process = thread->process };

	if (pairing == NULL) {
		key.pid = thread->pid;
		key.tid = thread->tid;
	} else if (m->source->baseline && pairing->process_from != NULL &&
	    strcmp(key.process, pairing->process_from) == 0) {
		if (strcmp(key.name, key.process) == 0)
			key.name = pairing->process_to;
		key.process = pairing->process_to;
	}
	return key;
}

static struct flat_key
key_of_process(struct row_mapper *m, const struct profile_entry *entry)
{
	const struct flat_key thread = key_of_thread(m, entry);

	return (struct flat_key) { thread.process, .pid = thread.pid };
}

const struct flat_grouping flat_groupings[BY_COUNT] = {
	[BY_FUNCTION] = { "function", "functions", "Function", KEY_OBJECT,
	    .of_frame = key_of_function },
	[BY_OBJECT] = { "object", "objects", "Object",
	    .of_frame = key_of_object },
	[BY_LINE] = { "line", "lines", "Function", KEY_OBJECT | KEY_LINE,
	    .of_frame = key_of_line },
	[BY_PROCESS] = { "process", "processes", "Process", KEY_PID,
	    .of_entry = key_of_process },
	[BY_THREAD] = { "thread", "threads", "Thread", KEY_PID | KEY_TID,
	    .of_entry = key_of_thread },
};

static bool
intern_text(struct flat_rows *rows, const char **text)
{
	return *text == NULL ||
	    (*text = pmci_strings_intern(&rows->strings, *text)) != NULL;
}

static bool
same_key(const struct flat_key *a, const struct flat_key *b)
{
	return a->name == b->name && a->object == b->object &&
	    a->file == b->file && a->process == b->process &&
	    a->line == b->line && a->pid == b->pid && a->tid == b->tid;
}

/* TABLE_NONE if out of memory. */
static uint32_t
intern_row(struct flat_rows *rows, struct flat_key key)
{
	size_t step = 0;
	uint64_t hash;
	uint32_t row;

	if (key.name[0] == '\0')
		key.name = "[unknown]";
	if (!intern_text(rows, &key.name) || !intern_text(rows, &key.object) ||
	    !intern_text(rows, &key.file) || !intern_text(rows, &key.process))
		return TABLE_NONE;
	hash = hash_mix(hash_mix((uintptr_t)key.name, (uintptr_t)key.object),
	    (uint64_t)(uint32_t)key.pid << 32 | (key.line ^ (uint32_t)key.tid));
	while ((row = table_next(&rows->index, hash, &step)) != TABLE_NONE)
		if (same_key(&rows->keys[row], &key))
			return row;
	row = (uint32_t)rows->count;
	if (!ARRAY_RESERVE(rows->keys, rows->capacity, rows->count + 1) ||
	    !table_add(&rows->index, hash, row))
		return TABLE_NONE;
	rows->keys[rows->count++] = key;
	return row;
}

void
flat_rows_free(struct flat_rows *rows)
{
	free(rows->keys);
	table_free(&rows->index);
	pmci_strings_free(&rows->strings);
	*rows = (struct flat_rows) { 0 };
}

void
row_mapper_start(struct row_mapper *m, struct flat_rows *rows, enum flat_by by,
    const struct flat_source *source)
{
	const struct profile *p = source->report->profile;
	const size_t size = (p->nframes + p->nlocations + 1) * sizeof(uint32_t);

	*m = (struct row_mapper) { rows, &flat_groupings[by], source,
		.row_of_frame = malloc(size) };
	m->failed = m->row_of_frame == NULL;
	if (m->row_of_frame != NULL) {
		memset(m->row_of_frame, 0xff, size);
		m->row_of_location = m->row_of_frame + p->nframes;
	}
}

static inline bool
add_to_path(struct row_mapper *m, uint32_t row)
{
	if (m->depth > 0 && m->path[m->depth - 1] == row)
		return true;
	if (row == TABLE_NONE ||
	    !ARRAY_RESERVE(m->path, m->path_capacity, m->depth + 1))
		return false;
	m->path[m->depth++] = row;
	return true;
}

/* A kernel thread has no user frame, and keeps its stack. */
static uint32_t
innermost_user_node(const struct profile *p, uint32_t leaf)
{
	for (uint32_t at = leaf; at != PROFILE_NONE; at = p->nodes[at].caller) {
		const struct profile_function *function =
		    location_function(p, &p->locations[p->nodes[at].location]);

		if (function->object == PROFILE_NONE ||
		    !p->objects[function->object].kernel)
			return at;
	}
	return leaf;
}

static bool
map_location(struct row_mapper *m, uint32_t location)
{
	const struct profile *p = profile_of(m);
	const struct profile_location *at = &p->locations[location];
	uint32_t *const rows = &m->row_of_frame[at->first_frame];

	for (uint32_t i = 0; i < at->nframes; i++) {
		if (rows[i] == TABLE_NONE)
			rows[i] = intern_row(m->rows,
			    m->grouping->of_frame(
				m, &p->frames[at->first_frame + i]));
		if (!add_to_path(m, rows[i]))
			return false;
	}
	if (at->nframes == 1)
		m->row_of_location[location] = rows[0];
	return true;
}

static bool
map_frames(struct row_mapper *m)
{
	const struct profile *p = profile_of(m);
	const struct profile_node *const nodes = p->nodes;
	uint32_t node = m->entry->leaf;

	if ((p->events[m->entry->event].flags & PMC_DECLARED_OFF_CPU) != 0)
		node = innermost_user_node(p, node);
	for (; node != PROFILE_NONE; node = nodes[node].caller) {
		const uint32_t row = m->row_of_location[nodes[node].location];

		if (!(row != TABLE_NONE ?
			    add_to_path(m, row) :
			    map_location(m, nodes[node].location)))
			return false;
	}
	return true;
}

bool
row_mapper_next(struct row_mapper *m)
{
	const struct report *report = m->source->report;

	while (!m->failed && m->next < report->profile->nentries) {
		m->entry = &report->profile->entries[m->next++];
		if (m->entry->samples == 0 ||
		    report->series_of[m->entry->event] != m->source->series)
			continue;
		m->depth = 0;
		m->failed = !(m->grouping->of_frame != NULL ?
			map_frames(m) :
			add_to_path(m,
			    intern_row(
				m->rows, m->grouping->of_entry(m, m->entry))));
		return !m->failed;
	}
	return false;
}

int
row_mapper_finish(struct row_mapper *m)
{
	free(m->row_of_frame);
	free(m->path);
	return m->failed ? failure_no_memory() : 0;
}
