#include "analysis/report/folds.h"

#include <inttypes.h>

#include "analysis/report/sites.h"
#include "analysis/util/failure.h"
#include "base/array.h"

/* Labels found so far, by the profile's indexes; TABLE_NONE until then. */
struct adder {
	struct folds *stacks;
	const struct folds_source *source;
	uint32_t *by_frame, *by_leaf, *by_thread;
	uint32_t *path; /* the stack in hand, innermost first */
	size_t depth, capacity;
};

static uint32_t
label_function(
    struct adder *a, const struct profile_function *function, const char *text)
{
	const struct profile_object *object = function->object != PROFILE_NONE ?
	    &a->source->profile->objects[function->object] :
	    NULL;
	enum label_kind kind = LABEL_USER;

	if (object == NULL && function->name[0] == '[')
		kind = LABEL_MARK;
	else if (object != NULL && object->kernel)
		kind = LABEL_KERNEL;
	else if (!function->named)
		kind = LABEL_UNNAMED;
	return labels_intern(&a->stacks->labels, text,
	    object != NULL ? object->path : NULL, kind);
}

static uint32_t
label_new_frame(struct adder *a, const struct profile_frame *frame)
{
	const struct profile_function *function =
	    &a->source->profile->functions[frame->function];
	uint32_t label;
	char *text;

	if (!a->source->lines || frame->file == NULL)
		return label_function(a, function, function->name);
	if (asprintf(&text, "%s (%s:%" PRIu32 ")", function->name,
		path_base(frame->file), frame->line) < 0)
		return TABLE_NONE;
	label = label_function(a, function, text);
	free(text);
	return label;
}

static inline uint32_t
label_frame(struct adder *a, uint32_t frame)
{
	if (a->by_frame[frame] == TABLE_NONE)
		a->by_frame[frame] =
		    label_new_frame(a, &a->source->profile->frames[frame]);
	return a->by_frame[frame];
}

static uint32_t
label_leaf(struct adder *a, struct site site)
{
	const struct profile *profile = a->source->profile;
	const struct profile_location *at = &profile->locations[site.location];
	const struct profile_function *function =
	    location_function(profile, at);
	char *text;

	if (a->source->leaf == LEAF_FUNCTION || !function->named)
		return label_frame(a, site.frame);
	if (a->by_leaf[site.location] != TABLE_NONE)
		return a->by_leaf[site.location];
	if ((a->source->leaf == LEAF_ADDRESS ?
		    asprintf(&text, "0x%" PRIx64, at->address) :
		    asprintf(&text, "%s+0x%" PRIx64, function->name,
			at->address - function->start)) < 0)
		return TABLE_NONE;
	a->by_leaf[site.location] = label_function(a, function, text);
	free(text);
	return a->by_leaf[site.location];
}

static uint32_t
label_process(struct adder *a, uint32_t thread)
{
	const struct folds_source *source = a->source;
	const char *name = source->profile->threads[thread].process;

	if (a->by_thread[thread] != TABLE_NONE)
		return a->by_thread[thread];
	if (source->process_from != NULL &&
	    strcmp(name, source->process_from) == 0)
		name = source->process_to;
	a->by_thread[thread] =
	    labels_intern(&a->stacks->labels, name, NULL, LABEL_PROCESS);
	return a->by_thread[thread];
}

static inline bool
push(struct adder *a, uint32_t label)
{
	if (label == TABLE_NONE ||
	    !ARRAY_RESERVE(a->path, a->capacity, a->depth + 1))
		return false;
	a->path[a->depth++] = label;
	return true;
}

static bool
trace_path(struct adder *a, const struct profile_entry *entry)
{
	const size_t most = a->source->depth != 0 ? a->source->depth : SIZE_MAX;
	struct site_cursor cursor = sites_of(a->source->profile, entry);
	struct site site;

	a->depth = 0;
	if (!push(a,
		site_next(&cursor, &site) ?
		    label_leaf(a, site) :
		    labels_intern(
			&a->stacks->labels, "[no stack]", NULL, LABEL_MARK)))
		return false;
	while (a->depth < most && site_next(&cursor, &site))
		if (!push(a, label_frame(a, site.frame)))
			return false;
	return !a->source->process_root ||
	    push(a, label_process(a, entry->thread));
}

/* The stack whose frames lie just past the end of stacks->frames. */
static struct fold *
find_stack(struct folds *s, struct fold wanted)
{
	const uint32_t *frames = fold_frames(s, &wanted);
	const size_t size = wanted.depth * sizeof(*frames);
	const uint64_t key =
	    hash_bytes(frames, size, hash_mix(wanted.group, wanted.thread));
	size_t step = 0;
	uint32_t index;

	while ((index = table_next(&s->index, key, &step)) != TABLE_NONE) {
		struct fold *old = &s->items[index];

		if (old->group == wanted.group &&
		    old->thread == wanted.thread &&
		    old->depth == wanted.depth &&
		    memcmp(fold_frames(s, old), frames, size) == 0)
			return old;
	}
	if (!ARRAY_RESERVE(s->items, s->capacity, s->count + 1) ||
	    !table_add(&s->index, key, (uint32_t)s->count))
		return NULL;
	s->nframes += wanted.depth;
	s->items[s->count] = wanted;
	return &s->items[s->count++];
}

static bool
add_entry(struct adder *a, const struct profile_entry *entry)
{
	const struct folds_source *source = a->source;
	struct folds *s = a->stacks;
	struct fold wanted = { .group = entry->event }, *stack;

	if (source->group_of != NULL)
		wanted.group = source->group_of[entry->event];
	if (wanted.group == PROFILE_NONE || entry->samples == 0)
		return true;
	if (!trace_path(a, entry) || s->nframes + a->depth > UINT32_MAX ||
	    !ARRAY_RESERVE(
		s->frames, s->frames_capacity, s->nframes + a->depth))
		return false;
	if (source->thread_of != NULL)
		wanted.thread = source->thread_of[entry->thread];
	wanted.first = (uint32_t)s->nframes;
	wanted.depth = (uint32_t)a->depth;
	for (size_t i = 0; i < a->depth; i++)
		s->frames[s->nframes + i] = a->path[a->depth - 1 - i];
	stack = find_stack(s, wanted);
	if (stack == NULL)
		return false;
	if (source->baseline) {
		stack->baseline_samples += entry->samples;
		stack->baseline_weight += entry->weight;
	} else {
		stack->samples += entry->samples;
		stack->weight += entry->weight;
	}
	return true;
}

int
folds_add(struct folds *stacks, const struct folds_source *source)
{
	const struct profile *p = source->profile;
	const size_t size =
	    (p->nframes + p->nlocations + p->nthreads + 1) * sizeof(uint32_t);
	struct adder a = { stacks, source, .by_frame = malloc(size) };
	size_t done = 0;

	if (a.by_frame == NULL)
		return fail_no_memory();
	memset(a.by_frame, 0xff, size);
	a.by_leaf = a.by_frame + p->nframes;
	a.by_thread = a.by_leaf + p->nlocations;
	while (done < p->nentries && add_entry(&a, &p->entries[done]))
		done++;
	free(a.by_frame);
	free(a.path);
	return done == p->nentries ? 0 : fail_no_memory();
}

int
folds_seal(struct folds *stacks)
{
	uint32_t *moved = labels_sort(&stacks->labels);

	if (moved == NULL)
		return fail_no_memory();
	for (size_t i = 0; i < stacks->nframes; i++)
		stacks->frames[i] = moved[stacks->frames[i]];
	free(moved);
	table_free(&stacks->index);
	return 0;
}

static int
compare_stacks(const void *left, const void *right, void *arg)
{
	const struct folds *stacks = arg;
	const struct fold *a = left, *b = right;
	uint32_t shared;

	if (a->group != b->group)
		return compare_u64(a->group, b->group);
	shared = folds_shared(stacks, a, b);
	if (shared < a->depth && shared < b->depth)
		return compare_u64(fold_frames(stacks, a)[shared],
		    fold_frames(stacks, b)[shared]);
	if (a->depth != b->depth)
		return compare_u64(a->depth, b->depth);
	return compare_u64(a->thread, b->thread);
}

void
folds_sort(struct folds *stacks)
{
	if (stacks->count > 0)
		qsort_r(stacks->items, stacks->count, sizeof(*stacks->items),
		    compare_stacks, stacks);
}

void
folds_free(struct folds *stacks)
{
	labels_free(&stacks->labels);
	table_free(&stacks->index);
	free(stacks->frames);
	free(stacks->items);
	*stacks = (struct folds) { 0 };
}
