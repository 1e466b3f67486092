#include "analysis/view/named_stacks.h"

#include <inttypes.h>

#include "analysis/util/failure.h"
#include "analysis/view/frame_iter.h"
#include "base/array.h"

/* Labels found so far, by the profile's indexes; TABLE_NONE until then. */
struct label_cache {
	struct named_stacks *stacks;
	const struct named_stacks_source *source;
	uint32_t *by_function, *by_frame, *by_leaf, *by_thread;
	uint32_t *by_location; /* only for those with one frame */
	uint32_t *node_of;     /* not labels: our nodes */
};

/* The object as a part of which a comparison takes the function, or NULL. */
static const char *
merged_into(
    const struct label_cache *c, const struct profile_function *function)
{
	const struct paired_object *object;

	if (c->source->objects == NULL || function->object == PROFILE_NONE)
		return NULL;
	object = &c->source->objects[function->object];
	return paired_object_merges(object, function) ? object->path : NULL;
}

static uint32_t
label_object(struct label_cache *c, const char *path)
{
	uint32_t label;
	char *text;

	if (asprintf(&text, "[%s]", path_base(path)) < 0)
		return TABLE_NONE;
	label = labels_intern(&c->stacks->labels, text, path, LABEL_UNNAMED);
	free(text);
	return label;
}

static uint32_t
label_function(struct label_cache *c, const struct profile_function *function,
    const char *text)
{
	const struct profile_object *object = function->object != PROFILE_NONE ?
	    &c->source->profile->objects[function->object] :
	    NULL;
	const char *path = object != NULL ? object->path : NULL;
	enum label_kind kind = LABEL_USER;

	if (object != NULL && c->source->objects != NULL)
		path = c->source->objects[function->object].path;
	if (object != NULL && merged_into(c, function) != NULL)
		return label_object(c, path);
	if (object == NULL && function->name[0] == '[')
		kind = LABEL_MARK;
	else if (object != NULL && object->kernel)
		kind = LABEL_KERNEL;
	else if (!function->named)
		kind = LABEL_UNNAMED;
	return labels_intern(&c->stacks->labels, text, path, kind);
}

static uint32_t
label_by_name(struct label_cache *c, uint32_t index)
{
	const struct profile_function *function =
	    &c->source->profile->functions[index];

	if (c->by_function[index] == TABLE_NONE)
		c->by_function[index] =
		    label_function(c, function, function->name);
	return c->by_function[index];
}

static uint32_t
label_new_frame(struct label_cache *c, const struct profile_frame *frame)
{
	const struct profile_function *function =
	    &c->source->profile->functions[frame->function];
	uint32_t label;
	char *text;
	int length;

	if (c->source->no_tids && names_thread(function))
		length = asprintf(&text, "%.*s]",
		    (int)(strrchr(function->name, ' ') - function->name),
		    function->name);
	else if (c->source->lines && frame->file != NULL)
		length = asprintf(&text, "%s (%s:%" PRIu32 ")", function->name,
		    path_base(frame->file), frame->line);
	else
		return label_by_name(c, frame->function);
	if (length < 0)
		return TABLE_NONE;
	label = label_function(c, function, text);
	free(text);
	return label;
}

static inline uint32_t
label_frame(struct label_cache *c, uint32_t frame)
{
	if (c->by_frame[frame] == TABLE_NONE)
		c->by_frame[frame] =
		    label_new_frame(c, &c->source->profile->frames[frame]);
	return c->by_frame[frame];
}

static uint32_t
label_leaf(struct label_cache *c, uint32_t location)
{
	const struct profile *profile = c->source->profile;
	const struct profile_location *at = &profile->locations[location];
	const struct profile_function *function =
	    location_function(profile, at);
	char *text;

	if (!function->named)
		return label_frame(c, at->first_frame);
	if (c->by_leaf[location] != TABLE_NONE)
		return c->by_leaf[location];
	if ((c->source->leaf == LEAF_ADDRESS ?
		    asprintf(&text, "0x%" PRIx64, at->address) :
		    asprintf(&text, "%s+0x%" PRIx64, function->name,
			at->address - function->start)) < 0)
		return TABLE_NONE;
	c->by_leaf[location] = label_function(c, function, text);
	free(text);
	return c->by_leaf[location];
}

static uint32_t
label_process(struct label_cache *c, uint32_t thread)
{
	const struct named_stacks_source *source = c->source;
	const char *name = source->profile->threads[thread].process;

	if (c->by_thread[thread] != TABLE_NONE)
		return c->by_thread[thread];
	if (source->process_from != NULL &&
	    strcmp(name, source->process_from) == 0)
		name = source->process_to;
	c->by_thread[thread] =
	    labels_intern(&c->stacks->labels, name, NULL, LABEL_PROCESS);
	return c->by_thread[thread];
}

/* TABLE_NONE if out of memory, as a label of TABLE_NONE means. */
static inline uint32_t
find_node(struct named_stacks *s, uint32_t caller, uint32_t label)
{
	const uint64_t key = (uint64_t)caller << 32 | label;
	const bool first =
	    caller != PROFILE_NONE && s->first_child[caller] == TABLE_NONE;
	uint32_t node;

	if (!first) {
		if (caller != PROFILE_NONE &&
		    s->nodes[s->first_child[caller]].location == label)
			return s->first_child[caller];
		if ((node = table_get(&s->other_children, key)) != TABLE_NONE)
			return node;
	}
	node = (uint32_t)s->nnodes;
	if (label == TABLE_NONE || node == TABLE_NONE ||
	    !ARRAY_RESERVE(s->nodes, s->nodes_capacity, s->nnodes + 1) ||
	    !ARRAY_RESERVE(
		s->first_child, s->first_child_capacity, s->nnodes + 1) ||
	    (!first && !table_add(&s->other_children, key, node)))
		return TABLE_NONE;
	if (first)
		s->first_child[caller] = node;
	s->first_child[node] = TABLE_NONE;
	s->nodes[s->nnodes++] = (struct profile_node) { caller, label };
	return node;
}

/* Gives the node of the location's innermost frame. */
static inline uint32_t
add_location(struct label_cache *c, uint32_t node, uint32_t location)
{
	const struct profile_location *at =
	    &c->source->profile->locations[location];

	if (c->by_location[location] == TABLE_NONE) {
		const struct profile_function *function =
		    location_function(c->source->profile, at);

		if (merged_into(c, function) != NULL)
			return find_node(c->stacks, node,
			    label_frame(c, at->first_frame + at->nframes - 1));
		for (uint32_t i = at->nframes - 1; i > 0; i--)
			if ((node = find_node(c->stacks, node,
				 label_frame(c, at->first_frame + i))) ==
			    TABLE_NONE)
				return TABLE_NONE;
		if (at->nframes > 1)
			return find_node(
			    c->stacks, node, label_frame(c, at->first_frame));
		c->by_location[location] = label_frame(c, at->first_frame);
	}
	return find_node(c->stacks, node, c->by_location[location]);
}

/* Calls within merged code leave one frame, however deep they go in each run.
 */
static bool
stays_in_merged_code(struct label_cache *c, struct profile_node node)
{
	const struct profile *p = c->source->profile;
	const char *path;

	if (c->source->objects == NULL || node.caller == PROFILE_NONE)
		return false;
	path =
	    merged_into(c, location_function(p, &p->locations[node.location]));
	return path != NULL &&
	    path ==
	    merged_into(c,
		location_function(
		    p, &p->locations[p->nodes[node.caller].location]));
}

static bool
add_nodes(struct label_cache *c)
{
	const struct profile *p = c->source->profile;

	for (size_t i = 0; i < p->nnodes; i++) {
		const struct profile_node node = p->nodes[i];

		/* The only thread needs no frame to tell it apart. */
		if (p->nthreads == 1 && node.caller == PROFILE_NONE &&
		    names_thread(
			location_function(p, &p->locations[node.location]))) {
			c->node_of[i] = PROFILE_NONE;
			continue;
		}
		if (stays_in_merged_code(c, node)) {
			c->node_of[i] = c->node_of[node.caller];
			continue;
		}
		c->node_of[i] = add_location(c,
		    node.caller != PROFILE_NONE ? c->node_of[node.caller] :
						  PROFILE_NONE,
		    node.location);
		if (c->node_of[i] == TABLE_NONE)
			return false;
	}
	return true;
}

static bool
add_entry(struct label_cache *c, const struct profile_entry *entry)
{
	const struct named_stacks_source *source = c->source;
	struct named_stacks *s = c->stacks;
	struct named_stack stack = {
		.group = source->group_of != NULL ?
		    source->group_of[entry->event] :
		    entry->event,
		.thread = source->thread_of != NULL ?
		    source->thread_of[entry->thread] :
		    0,
		.process = TABLE_NONE,
		.leaf = c->node_of[entry->leaf],
		.samples = entry->samples,
		.weight = entry->weight,
		.squares = entry->squares,
		.entry = (uint32_t)(entry - source->profile->entries),
		.baseline = source->baseline,
	};

	if (stack.group == PROFILE_NONE || entry->samples == 0)
		return true;
	if (source->process_root &&
	    (stack.process = label_process(c, entry->thread)) == TABLE_NONE)
		return false;
	if (source->leaf != LEAF_FUNCTION)
		stack.leaf = find_node(s, s->nodes[stack.leaf].caller,
		    label_leaf(
			c, source->profile->nodes[entry->leaf].location));
	s->items[s->count++] = stack;
	return stack.leaf != TABLE_NONE;
}

int
named_stacks_add(
    struct named_stacks *stacks, const struct named_stacks_source *source)
{
	const struct profile *p = source->profile;
	const size_t labels =
	    p->nframes + p->nfunctions + 2 * p->nlocations + p->nthreads;
	struct label_cache c = { stacks, source,
		.by_frame = reallocarray(
		    NULL, labels + p->nnodes + 1, sizeof(uint32_t)) };
	bool ok;

	if (c.by_frame == NULL)
		return failure_no_memory();
	memset(c.by_frame, 0xff, labels * sizeof(uint32_t));
	c.by_function = c.by_frame + p->nframes;
	c.by_leaf = c.by_function + p->nfunctions;
	c.by_location = c.by_leaf + p->nlocations;
	c.by_thread = c.by_location + p->nlocations;
	c.node_of = c.by_thread + p->nthreads;
	/* Room that is never touched costs nothing, and growing copies. */
	ok = ARRAY_RESERVE(stacks->items, stacks->capacity,
		 stacks->count + p->nentries) &&
	    ARRAY_RESERVE(stacks->nodes, stacks->nodes_capacity,
		stacks->nnodes + p->nnodes) &&
	    ARRAY_RESERVE(stacks->first_child, stacks->first_child_capacity,
		stacks->nnodes + p->nnodes) &&
	    add_nodes(&c);
	for (size_t i = 0; ok && i < p->nentries; i++)
		ok = add_entry(&c, &p->entries[i]);
	if (ok && source->node_of != NULL)
		memcpy(
		    source->node_of, c.node_of, p->nnodes * sizeof(uint32_t));
	free(c.by_frame);
	return ok ? 0 : failure_no_memory();
}

int
named_stacks_finish(struct named_stacks *stacks)
{
	uint32_t *moved;

	free(stacks->first_child);
	stacks->first_child = NULL;
	table_free(&stacks->other_children);
	moved = labels_sort(&stacks->labels);
	if (moved == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < stacks->nnodes; i++)
		stacks->nodes[i].location = moved[stacks->nodes[i].location];
	for (size_t i = 0; i < stacks->count; i++)
		if (stacks->items[i].process != TABLE_NONE)
			stacks->items[i].process =
			    moved[stacks->items[i].process];
	free(moved);
	return 0;
}

void
named_stacks_free(struct named_stacks *stacks)
{
	labels_free(&stacks->labels);
	table_free(&stacks->other_children);
	free(stacks->first_child);
	free(stacks->nodes);
	free(stacks->items);
	*stacks = (struct named_stacks) { 0 };
}
