#include "analysis/format/flame_tracks.h"

enum {
	STATES_MAX = 300000,
	REGIONS_MAX = 100000,
	/* The state of several short ones together, as in page/tasks.js. */
	STATE_MIXED = TASK_STATES,
	STATE_BITS = 3
};

static uint64_t
microseconds_of(uint64_t start_ns, uint64_t end_ns)
{
	return end_ns / NS_PER_US - start_ns / NS_PER_US;
}

static bool
is_short(const struct flame_tracks *t, const struct timeline_interval *at)
{
	return at->end_ns - at->start_ns < t->shortest_state_ns;
}

/* The end of the intervals that are one on the page, starting at `first'. */
static size_t
group_end(const struct flame_tracks *t, size_t first)
{
	const struct timeline_interval *all = t->timeline->intervals;
	size_t end = first + 1;

	while (end < t->timeline->nintervals && is_short(t, &all[end - 1]) &&
	    is_short(t, &all[end]) && all[end].task == all[first].task &&
	    all[end].end_ns - all[first].start_ns < 4 * t->shortest_state_ns)
		end++;
	return end;
}

static size_t
count_groups(const struct flame_tracks *t)
{
	size_t count = 0;

	for (size_t i = 0; i < t->timeline->nintervals; i = group_end(t, i))
		count++;
	return count;
}

static bool
is_left_out(const struct flame_tracks *t, const struct timeline_mark *mark)
{
	return mark->kind == MARK_REGION &&
	    mark->end_ns - mark->start_ns < t->shortest_region_ns;
}

/* Sets regions_left_out, and returns how many are kept. */
static size_t
count_regions(struct flame_tracks *t)
{
	size_t count = 0;

	t->regions_left_out = 0;
	for (size_t i = 0; i < t->timeline->nmarks; i++) {
		count += t->timeline->marks[i].kind == MARK_REGION;
		t->regions_left_out += is_left_out(t, &t->timeline->marks[i]);
	}
	return count - t->regions_left_out;
}

/* Doubles a limit. False once it is longer than the recording. */
static bool
raise_limit(const struct timeline *timeline, uint64_t *ns)
{
	if (*ns >
	    min_u64(timeline->end_ns - timeline->start_ns, UINT64_MAX / 16))
		return false;
	*ns = max_u64(2 * *ns, 10 * NS_PER_US);
	return true;
}

static uint32_t
named_node(const struct flame_tracks *t, uint32_t node)
{
	return node != PROFILE_NONE ? t->flame->node_of[node] : PROFILE_NONE;
}

void
flame_tracks_plan(struct flame_tracks *t, bool *wanted)
{
	const struct timeline *line = t->timeline;

	while (count_groups(t) > STATES_MAX &&
	    raise_limit(line, &t->shortest_state_ns))
		continue;
	while (count_regions(t) > REGIONS_MAX &&
	    raise_limit(line, &t->shortest_region_ns))
		continue;
	for (size_t i = 0, end; i < line->nintervals; i = end) {
		const uint32_t nodes[] = { named_node(
					       t, line->intervals[i].stack),
			named_node(t, line->intervals[i].waker_stack) };

		end = group_end(t, i);
		for (size_t j = 0; end == i + 1 && j < nitems(nodes); j++)
			if (nodes[j] != PROFILE_NONE)
				wanted[nodes[j]] = true;
	}
}

static void
pack_stack(
    struct flame_tracks *t, const struct flame_stacks *stacks, uint32_t leaf)
{
	const uint32_t node = named_node(t, leaf);

	pack_index(&t->states,
	    node != PROFILE_NONE ? stacks->of_node[node] : PROFILE_NONE);
}

static void
pack_interval(struct flame_tracks *t, const struct flame_stacks *stacks,
    const struct timeline_interval *at)
{
	pack_number(&t->states, at->state | (unsigned)at->flags << STATE_BITS);
	pack_number(&t->states, microseconds_of(at->start_ns, at->end_ns));
	if (at->state == TASK_RUNNABLE || at->state == TASK_BLOCKED)
		pack_stack(t, stacks, at->stack);
	if (at->state != TASK_BLOCKED)
		return;
	pack_index(&t->states, at->waker);
	pack_stack(t, stacks, at->waker_stack);
	pack_number(&t->states, at->lock >> 32);
	pack_number(&t->states, at->lock & UINT32_MAX);
}

static void
pack_mixed(struct flame_tracks *t, size_t first, size_t end)
{
	const struct timeline_interval *all = t->timeline->intervals;
	uint64_t in[TASK_STATES] = { 0 };

	for (size_t i = first; i < end; i++)
		in[all[i].state] +=
		    microseconds_of(all[i].start_ns, all[i].end_ns);
	pack_number(&t->states, STATE_MIXED);
	for (size_t state = 0; state < TASK_STATES; state++)
		pack_number(&t->states, in[state]);
}

static void
pack_states(struct flame_tracks *t, const struct flame_stacks *stacks)
{
	const struct timeline_interval *all = t->timeline->intervals;
	const size_t total = t->timeline->nintervals;

	for (size_t i = 0, end; i < total; i = end) {
		if (i == 0 || all[i].task != all[i - 1].task) {
			size_t count = 0;

			for (size_t j = i;
			     j < total && all[j].task == all[i].task;
			     j = group_end(t, j))
				count++;
			pack_number(&t->states, all[i].task);
			pack_number(&t->states, all[i].start_ns / NS_PER_US);
			pack_number(&t->states, count);
		}
		end = group_end(t, i);
		if (end == i + 1)
			pack_interval(t, stacks, &all[i]);
		else
			pack_mixed(t, i, end);
	}
}

static bool
pack_marks(struct flame_tracks *t)
{
	uint64_t before_ns = 0;

	for (size_t i = 0; i < t->timeline->nmarks; i++) {
		const struct timeline_mark *mark = &t->timeline->marks[i];
		uint32_t name = TABLE_NONE;

		if (mark->kind == MARK_EXEC || is_left_out(t, mark))
			continue;
		if (mark->name != NULL &&
		    (name = labels_intern(&t->names, mark->name, NULL,
			 LABEL_MARK)) == TABLE_NONE)
			return false;
		pack_number(&t->marks, mark->kind);
		pack_number(
		    &t->marks, microseconds_of(before_ns, mark->start_ns));
		pack_number(
		    &t->marks, microseconds_of(mark->start_ns, mark->end_ns));
		pack_number(&t->marks, mark->count);
		pack_number(&t->marks, mark->depth);
		pack_index(&t->marks, mark->task);
		pack_index(&t->marks, name);
		before_ns = mark->start_ns;
	}
	return true;
}

bool
flame_tracks_pack(struct flame_tracks *t, const struct flame_stacks *stacks)
{
	if (!pack_open(&t->states) || !pack_open(&t->marks))
		return false;
	pack_states(t, stacks);
	return pack_marks(t) && pack_close(&t->states) && pack_close(&t->marks);
}

void
flame_tracks_free(struct flame_tracks *t)
{
	labels_free(&t->names);
	pack_free(&t->states);
	pack_free(&t->marks);
}
