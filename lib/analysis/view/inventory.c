#include "analysis/view/inventory.h"

#include "analysis/util/failure.h"
#include "analysis/view/frame_iter.h"
#include "base/array.h"

static bool
keep_text(struct inventory *v, const char **text)
{
	return *text == NULL ||
	    (*text = pmci_strings_intern(&v->strings, *text)) != NULL;
}

static int
add_recording(struct inventory *v, struct pmc_record_start start)
{
	if (v->nrecordings == INVENTORY_RECORDINGS_MAX) {
		v->excess_recordings++;
		return 0;
	}
	if (!keep_text(v, &start.cpuid) || !keep_text(v, &start.host) ||
	    !keep_text(v, &start.command) ||
	    !ARRAY_RESERVE(v->recordings, v->capacity, v->nrecordings + 1))
		return failure_no_memory();
	v->recordings[v->nrecordings++] =
	    (struct inventory_recording) { .input = v->input, .start = start };
	return 0;
}

int
inventory_add_record(struct inventory *v, const struct pmc_record *record)
{
	if (record->type < INVENTORY_TYPES)
		v->records[record->type]++;
	if (record->type == PMC_RECORD_START &&
	    add_recording(v, record->u.start) < 0)
		return -1;
	return format_table_apply(&v->formats, record);
}

int
inventory_add_sample(struct inventory *v, const struct builder_sample *sample)
{
	const struct pmc_record *record = sample->record;

	v->with_callers += record->u.sample.depth > 1;
	v->deepest = max_u64(v->deepest, record->u.sample.depth);
	if (record->u.sample.raw_size == 0)
		return 0;
	if (!ARRAY_RESERVE(
		v->event_formats, v->event_capacity, (size_t)sample->event + 1))
		return failure_no_memory();
	while (v->nevents <= sample->event)
		v->event_formats[v->nevents++] = NULL;
	v->event_formats[sample->event] =
	    format_table_find(&v->formats, record->event);
	return 0;
}

void
inventory_free(struct inventory *v)
{
	free(v->recordings);
	pmci_strings_free(&v->strings);
	format_table_free(&v->formats);
	free(v->event_formats);
}

static int
busiest_first(const void *left, const void *right)
{
	const struct object_samples *a = left, *b = right;

	if (a->samples != b->samples)
		return a->samples > b->samples ? -1 : 1;
	return strcmp(a->object->path, b->object->path);
}

struct object_samples *
inventory_objects(const struct profile *p)
{
	struct object_samples *uses = calloc(p->nobjects + 1, sizeof(*uses));

	if (uses == NULL)
		return NULL;
	for (size_t i = 0; i < p->nobjects; i++)
		uses[i].object = &p->objects[i];
	for (size_t i = 0; i < p->nentries; i++) {
		const struct profile_entry *entry = &p->entries[i];
		const struct profile_location *leaf =
		    &p->locations[p->nodes[entry->leaf].location];
		struct object_samples *use;

		if (leaf->mapping == PROFILE_NONE)
			continue;
		use = &uses[p->mappings[leaf->mapping].object];
		use->samples += entry->samples;
		if (!location_function(p, leaf)->named)
			use->unnamed += entry->samples;
	}
	qsort(uses, p->nobjects, sizeof(*uses), busiest_first);
	return uses;
}

static bool
add_to_set(struct table *set, uint64_t key)
{
	return table_get(set, key) != TABLE_NONE || table_add(set, key, 0);
}

bool
inventory_count_tasks(
    const struct profile *p, size_t *processes, size_t *threads)
{
	struct table pids = { 0 }, tids = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < p->nthreads; i++) {
		const uint64_t pid = (uint32_t)p->threads[i].pid;

		ok = add_to_set(&pids, pid) &&
		    add_to_set(&tids, pid << 32 | (uint32_t)p->threads[i].tid);
	}
	*processes = pids.count;
	*threads = tids.count;
	table_free(&pids);
	table_free(&tids);
	return ok;
}
