/*
 * A profile keeps only the mappings that samples fell in, and not their times.
 * So each is announced just before the first sample of a process that needs it.
 */
#include "analysis/format/perf_records.h"

#include <elf.h>
#include <sys/mman.h>

#include "analysis/input/perf/format.h"
#include "analysis/profile/timeline.h"
#include "analysis/util/failure.h"
#include "analysis/view/frame_iter.h"
#include "base/array.h"
#include "base/table.h"

enum {
	RECORD_WORDS_MAX = UINT16_MAX / sizeof(uint64_t),
	/* What a record's other fields leave for a chain. */
	CHAIN_MAX = RECORD_WORDS_MAX - 16,
	BUILD_ID_MAX = 20,
	ROUND_BYTES = 1 << 20
};

/* Of those at one time, the earlier kinds go first. */
enum change_kind {
	TASK_STARTS,
	EXECS,
	SWITCHES_OUT,
	SWITCHES_IN,
	LOSES,
	EXITS
};

/* What happened besides samples. */
struct timed_change {
	uint64_t time_ns;
	enum change_kind kind;
	uint32_t index; /* of a task, a mark or an interval */
};

/* The mappings that perf knows a process, or the kernel, to have. */
struct announced {
	uint32_t *mappings;
	size_t count, capacity;
};

struct record_ids {
	int32_t pid, tid, cpu;
	uint64_t time_ns;
};

struct record_writer {
	const struct report *report;
	const struct profile *profile;
	const struct timeline *line;
	struct writer *out;
	bool has_cpu, failed;
	uint64_t size, round_start;

	struct timed_change *changes;
	size_t nchanges, change_capacity;
	const char **name_of; /* by task: what perf was last told, or NULL */
	struct table space_by_pid, is_announced;
	struct announced *spaces;
	size_t space_capacity;

	size_t used;
	uint8_t record[RECORD_WORDS_MAX * sizeof(uint64_t)];
};

uint64_t
perf_records_sample_type(const struct profile *profile)
{
	const uint64_t always = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
	    PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD |
	    PERF_SAMPLE_CALLCHAIN;

	for (size_t i = 0; i < profile->timeline->nsamples; i++)
		if (profile->timeline->samples[i].cpu >= 0)
			return always | PERF_SAMPLE_CPU;
	return always;
}

static void
add_bytes(struct record_writer *w, const void *data, size_t size)
{
	memcpy(w->record + w->used, data, size);
	w->used += size;
}

static void
add_u64(struct record_writer *w, uint64_t value)
{
	add_bytes(w, &value, sizeof(value));
}

static void
add_pair(struct record_writer *w, int32_t first, int32_t second)
{
	add_bytes(w, &first, sizeof(first));
	add_bytes(w, &second, sizeof(second));
}

static void
add_name(struct record_writer *w, const char *name, size_t limit)
{
	add_bytes(w, name, strnlen(name, limit));
	do
		w->record[w->used++] = 0;
	while (w->used % sizeof(uint64_t) != 0);
}

/* Writes the fields that were added, after a header. */
static void
emit(struct record_writer *w, uint32_t type, unsigned misc)
{
	const struct perf_event_header header = { type, (uint16_t)misc,
		(uint16_t)(sizeof(header) + w->used) };

	if (w->out != NULL) {
		put_bytes(w->out, &header, sizeof(header));
		put_bytes(w->out, w->record, w->used);
	}
	w->size += header.size;
	w->used = 0;
}

/* Every record but a sample ends with these. */
static void
emit_with_ids(struct record_writer *w, uint32_t type, unsigned misc,
    struct record_ids ids)
{
	add_pair(w, ids.pid, ids.tid);
	add_u64(w, ids.time_ns);
	if (w->has_cpu)
		add_pair(w, ids.cpu, 0);
	add_u64(w, 1);
	emit(w, type, misc);
}

/* An unknown thread is its process's first. */
static struct record_ids
ids_of(const struct timeline_task *task, int32_t cpu, uint64_t time_ns)
{
	return (struct record_ids) { task->pid,
		task->tid > 0 ? task->tid : task->pid, cpu, time_ns };
}

static void
emit_name(struct record_writer *w, uint32_t task, const char *name,
    unsigned misc, uint64_t time_ns)
{
	const struct record_ids ids =
	    ids_of(&w->line->tasks[task], -1, time_ns);

	w->name_of[task] = name;
	add_pair(w, ids.pid, ids.tid);
	/* perf reads a name into the 16 bytes that Linux allows. */
	add_name(w, name, 15);
	emit_with_ids(w, PERF_RECORD_COMM, misc, ids);
}

static uint64_t
mapping_key(int32_t pid, uint32_t mapping)
{
	return (uint64_t)(uint32_t)pid << 32 | mapping;
}

/* Forgets those that a mapping replaces; with NULL, all of the process's. */
static void
forget_mappings(
    struct record_writer *w, int32_t pid, const struct profile_mapping *by)
{
	const uint32_t at = table_get(&w->space_by_pid, (uint32_t)pid);
	struct announced *space;
	size_t kept = 0;

	if (w->spaces == NULL || at == TABLE_NONE)
		return;
	space = &w->spaces[at];
	for (size_t i = 0; i < space->count; i++) {
		const uint32_t index = space->mappings[i];
		const struct profile_mapping *old =
		    &w->profile->mappings[index];

		if (by == NULL || old->start - by->start < by->length ||
		    by->start - old->start < old->length)
			table_remove(&w->is_announced, mapping_key(pid, index));
		else
			space->mappings[kept++] = index;
	}
	space->count = kept;
}

static bool
remember_mapping(struct record_writer *w, int32_t pid, uint32_t mapping)
{
	uint32_t at = table_get(&w->space_by_pid, (uint32_t)pid);
	struct announced *space;

	if (w->spaces == NULL || at == TABLE_NONE) {
		at = (uint32_t)w->space_by_pid.count;
		if (!ARRAY_RESERVE(w->spaces, w->space_capacity, at + 1UL) ||
		    !table_add(&w->space_by_pid, (uint32_t)pid, at))
			return false;
		w->spaces[at] = (struct announced) { 0 };
	}
	space = &w->spaces[at];
	if (!ARRAY_RESERVE(space->mappings, space->capacity, space->count + 1))
		return false;
	space->mappings[space->count++] = mapping;
	return table_add(&w->is_announced, mapping_key(pid, mapping), 0);
}

/* Adds the field that otherwise holds the device and inode. */
static bool
add_build_id(struct record_writer *w, const char *hex)
{
	uint8_t field[4 + BUILD_ID_MAX] = { 0 };

	for (size_t i = 0; i < BUILD_ID_MAX && hex[2 * i] != '\0'; i++) {
		const char digits[] = { hex[2 * i], hex[2 * i + 1], '\0' };

		field[4 + field[0]++] = (uint8_t)strtoul(digits, NULL, 16);
	}
	add_bytes(w, field, sizeof(field));
	return field[0] != 0;
}

static void
emit_mapping(struct record_writer *w, const struct profile_mapping *mapping,
    struct record_ids ids)
{
	const struct profile_object *object =
	    &w->profile->objects[mapping->object];
	unsigned misc =
	    object->kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	const char *path = object->path;
	uint64_t offset = mapping->offset;
	char bracketed[256];

	if (strcmp(path, "[kernel.kallsyms]") == 0) {
		/*
		 * The offset is the address of _text, by which perf relocates
		 * the kernel's symbols. Elsewhere than on x86, the mapping may
		 * start at _stext instead, and 0 asks for no relocation.
		 */
		path = "[kernel.kallsyms]_text";
		offset = w->profile->machine == EM_X86_64 ? mapping->start : 0;
	} else if (strcmp(path, PROFILE_JIT_PATH) == 0) {
		path = "//anon";
	} else if (object->kernel && path[0] != '/' && path[0] != '[') {
		/* perf ignores a kernel mapping with any other name. */
		(void)snprintf(bracketed, sizeof(bracketed), "[%.200s]", path);
		path = bracketed;
	}
	add_pair(w, ids.pid, ids.tid);
	add_u64(w, mapping->start);
	add_u64(w, min_u64(mapping->length, ~mapping->start));
	add_u64(w, offset);
	if (add_build_id(w, object->build_id))
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	add_pair(w, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	add_name(w, path, PERFDATA_NAME_MAX - 1);
	emit_with_ids(w, PERF_RECORD_MMAP2, misc, ids);
}

static bool
in_kernel(const struct profile *p, const struct profile_location *at)
{
	/* In the upper half, an address with no mapping is the kernel's. */
	return at->mapping != PROFILE_NONE ?
	    p->objects[p->mappings[at->mapping].object].kernel :
	    at->pc >> 63 != 0;
}

static void
announce_mappings(struct record_writer *w, uint32_t leaf, struct record_ids ids)
{
	const struct profile *p = w->profile;
	uint32_t last = PROFILE_NONE;

	for (uint32_t n = leaf; n != PROFILE_NONE; n = p->nodes[n].caller) {
		const struct profile_location *at =
		    &p->locations[p->nodes[n].location];
		struct record_ids owner = ids;

		if (at->mapping == PROFILE_NONE || at->mapping == last)
			continue;
		last = at->mapping;
		if (in_kernel(p, at))
			owner = (struct record_ids) { -1, 0, -1, ids.time_ns };
		if (table_get(&w->is_announced, mapping_key(owner.pid, last)) !=
		    TABLE_NONE)
			continue;
		forget_mappings(w, owner.pid, &p->mappings[last]);
		w->failed |= !remember_mapping(w, owner.pid, last);
		emit_mapping(w, &p->mappings[last], owner);
	}
}

/* Frames such as "[truncated]" have no address, and are left out. */
static void
add_chain(struct record_writer *w, uint32_t leaf)
{
	const struct profile *p = w->profile;
	const size_t start = w->used;
	uint64_t count = 0, context = 0;

	add_u64(w, 0);
	for (uint32_t n = leaf; n != PROFILE_NONE && count < CHAIN_MAX;
	     n = p->nodes[n].caller) {
		const struct profile_location *at =
		    &p->locations[p->nodes[n].location];
		const uint64_t now = in_kernel(p, at) ?
		    (uint64_t)PERF_CONTEXT_KERNEL :
		    (uint64_t)PERF_CONTEXT_USER;

		if (at->pc == 0 || at->pc >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		if (now != context) {
			add_u64(w, context = now);
			count++;
		}
		add_u64(w, at->pc);
		count++;
	}
	memcpy(w->record + start, &count, sizeof(count));
}

static void
emit_sample(struct record_writer *w, const struct timeline_sample *sample)
{
	const struct profile *p = w->profile;
	const struct profile_entry *entry = &p->entries[sample->entry];
	const char *name = p->threads[entry->thread].name;
	const uint32_t series = w->report->series_of[entry->event];
	const struct profile_location *leaf =
	    &p->locations[p->nodes[entry->leaf].location];
	const struct record_ids ids =
	    ids_of(&w->line->tasks[sample->task], sample->cpu, sample->time_ns);

	if (w->name_of[sample->task] == NULL ||
	    strcmp(w->name_of[sample->task], name) != 0)
		emit_name(w, sample->task, name, 0, sample->time_ns);
	announce_mappings(w, entry->leaf, ids);
	add_u64(w, (uint64_t)series + 1);
	add_u64(w, leaf->pc);
	add_pair(w, ids.pid, ids.tid);
	add_u64(w, ids.time_ns);
	if (w->has_cpu)
		add_pair(w, ids.cpu, 0);
	add_u64(
	    w, series_weight(&w->report->series[series], 1, sample->weight));
	add_chain(w, entry->leaf);
	emit(w, PERF_RECORD_SAMPLE,
	    in_kernel(p, leaf) ? PERF_RECORD_MISC_KERNEL :
				 PERF_RECORD_MISC_USER);
}

static void
emit_fork_or_exit(struct record_writer *w, uint32_t type,
    const struct timeline_task *task, uint64_t time_ns)
{
	const struct record_ids ids = ids_of(task, -1, time_ns);
	const struct record_ids parent = task->parent != PROFILE_NONE ?
	    ids_of(&w->line->tasks[task->parent], -1, time_ns) :
	    ids;

	add_pair(w, ids.pid, parent.pid);
	add_pair(w, ids.tid, parent.tid);
	add_u64(w, time_ns);
	emit_with_ids(w, type, 0, ids);
}

static void
emit_start(struct record_writer *w, uint32_t index)
{
	const struct timeline_task *task = &w->line->tasks[index];

	if (task->process == index)
		forget_mappings(w, task->pid, NULL);
	if ((task->flags & TIMELINE_TASK_FORKED) != 0 &&
	    task->parent != PROFILE_NONE)
		emit_fork_or_exit(w, PERF_RECORD_FORK, task, task->start_ns);
	emit_name(w, index, task->name, 0, task->start_ns);
}

static void
emit_switch(struct record_writer *w, const struct timed_change *change)
{
	const struct timeline_interval *v = &w->line->intervals[change->index];
	unsigned misc = 0;

	if (change->kind == SWITCHES_OUT)
		misc = PERF_RECORD_MISC_SWITCH_OUT |
		    (v[1].state == TASK_RUNNABLE ?
			    PERF_RECORD_MISC_SWITCH_OUT_PREEMPT :
			    0);
	emit_with_ids(w, PERF_RECORD_SWITCH, misc,
	    ids_of(&w->line->tasks[v->task], v->cpu, change->time_ns));
}

static void
emit_mark(struct record_writer *w, const struct timeline_mark *mark)
{
	const struct timeline_task nobody = { .pid = -1 };

	if (mark->kind == MARK_EXEC) {
		forget_mappings(w, w->line->tasks[mark->task].pid, NULL);
		emit_name(w, mark->task, mark->name, PERF_RECORD_MISC_COMM_EXEC,
		    mark->start_ns);
		return;
	}
	add_u64(w, mark->count);
	emit_with_ids(w, PERF_RECORD_LOST_SAMPLES, 0,
	    ids_of(&nobody, mark->cpu, mark->end_ns));
}

static void
emit_change(struct record_writer *w, const struct timed_change *change)
{
	switch (change->kind) {
	case TASK_STARTS:
		emit_start(w, change->index);
		break;
	case EXECS:
	case LOSES:
		emit_mark(w, &w->line->marks[change->index]);
		break;
	case SWITCHES_OUT:
	case SWITCHES_IN:
		emit_switch(w, change);
		break;
	case EXITS:
		emit_fork_or_exit(w, PERF_RECORD_EXIT,
		    &w->line->tasks[change->index], change->time_ns);
		break;
	}
}

static void
add_change(struct record_writer *w, uint64_t time_ns, enum change_kind kind,
    size_t index)
{
	if (ARRAY_RESERVE(w->changes, w->change_capacity, w->nchanges + 1))
		w->changes[w->nchanges++] =
		    (struct timed_change) { time_ns, kind, (uint32_t)index };
	else
		w->failed = true;
}

static int
compare_changes(const void *left, const void *right)
{
	const struct timed_change *a = left, *b = right;

	if (a->time_ns != b->time_ns)
		return a->time_ns < b->time_ns ? -1 : 1;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

static void
gather_changes(struct record_writer *w)
{
	const struct timeline *line = w->line;

	for (size_t i = 0; i < line->ntasks; i++) {
		const struct timeline_task *task = &line->tasks[i];

		if ((task->flags & TIMELINE_TASK_OUTSIDE) != 0)
			continue;
		add_change(w, task->start_ns, TASK_STARTS, i);
		if ((task->flags & TIMELINE_TASK_EXITED) != 0)
			add_change(w, task->end_ns, EXITS, i);
	}
	for (size_t i = 0; i < line->nmarks; i++) {
		const struct timeline_mark *m = &line->marks[i];

		if (m->kind == MARK_LOST)
			add_change(w, m->end_ns, LOSES, i);
		else if (m->kind == MARK_EXEC && m->name != NULL &&
		    m->task != PROFILE_NONE)
			add_change(w, m->start_ns, EXECS, i);
	}
	for (size_t i = 0; i < line->nintervals; i++) {
		const struct timeline_interval *v = &line->intervals[i];

		if (v->state != TASK_RUNNING || v->start_ns == v->end_ns)
			continue;
		add_change(w, v->start_ns, SWITCHES_IN, i);
		if (i + 1 < line->nintervals && v[1].task == v->task &&
		    (v[1].state == TASK_RUNNABLE || v[1].state == TASK_BLOCKED))
			add_change(w, v->end_ns, SWITCHES_OUT, i);
	}
	if (w->nchanges > 0)
		qsort(w->changes, w->nchanges, sizeof(*w->changes),
		    compare_changes);
}

static void
emit_records(struct record_writer *w)
{
	const struct timeline_sample *samples = w->line->samples;
	size_t sample = 0, change = 0;

	while (sample < w->line->nsamples || change < w->nchanges) {
		const struct timed_change *next =
		    change < w->nchanges ? &w->changes[change] : NULL;

		if (next != NULL &&
		    (sample == w->line->nsamples ||
			next->time_ns + (next->kind == EXITS) <=
			    samples[sample].time_ns))
			emit_change(w, &w->changes[change++]);
		else
			emit_sample(w, &samples[sample++]);
		/* Until a round ends, perf keeps its records to sort them. */
		if (w->size - w->round_start >= ROUND_BYTES) {
			emit(w, PERFDATA_FINISHED_ROUND, 0);
			w->round_start = w->size;
		}
	}
	/* perf takes an empty data section for a recording that was cut. */
	emit(w, PERFDATA_FINISHED_ROUND, 0);
}

int
perf_records_write(
    const struct report *report, struct writer *out, uint64_t *size)
{
	struct record_writer *w = calloc(1, sizeof(*w));
	bool failed;

	if (w == NULL)
		return failure_no_memory();
	w->report = report;
	w->profile = report->profile;
	w->line = report->profile->timeline;
	w->out = out;
	w->has_cpu =
	    (perf_records_sample_type(w->profile) & PERF_SAMPLE_CPU) != 0;
	w->name_of = calloc(w->line->ntasks + 1, sizeof(*w->name_of));
	gather_changes(w);
	if (w->name_of != NULL && !w->failed)
		emit_records(w);
	failed = w->name_of == NULL || w->failed;
	*size = w->size;
	for (size_t i = 0; i < w->space_by_pid.count; i++)
		free(w->spaces[i].mappings);
	free(w->spaces);
	table_free(&w->space_by_pid);
	table_free(&w->is_announced);
	free(w->name_of);
	free(w->changes);
	free(w);
	return failed ? failure_no_memory() : 0;
}
