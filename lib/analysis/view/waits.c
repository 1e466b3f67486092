#include "analysis/view/waits.h"

#include "analysis/util/failure.h"
#include "analysis/view/brief_stack.h"
#include "base/array.h"
#include "base/macros.h"

/* A caller's node comes before its callees'. */
static void
hash_stacks(const struct profile *p, uint64_t *hashes)
{
	for (size_t i = 0; i < p->nnodes; i++) {
		const struct profile_node *const node = &p->nodes[i];
		const struct profile_location *const at =
		    &p->locations[node->location];

		hashes[i] =
		    node->caller != PROFILE_NONE ? hashes[node->caller] : 0;
		for (uint32_t k = at->nframes; k-- > 0;)
			hashes[i] = hash_text(
			    p->functions[p->frames[at->first_frame + k]
					     .function]
				.name,
			    hashes[i]);
	}
}

static bool
has_busy_task(const struct timeline *line)
{
	for (size_t i = 0; i < line->ntasks; i++)
		if ((line->tasks[i].flags &
			(TIMELINE_TASK_IDLE | TIMELINE_TASK_OUTSIDE)) == 0)
			return true;
	return false;
}

static bool
is_idle(const struct wait_list *list, size_t task)
{
	return list->sets_idle_apart &&
	    (list->profile->timeline->tasks[task].flags & TIMELINE_TASK_IDLE) !=
	    0;
}

/* An idle thread's other waits may be stalls in what little it did. */
static bool
is_idling(const struct wait_list *list, const struct timeline_interval *at)
{
	const struct timeline_task *const task =
	    &list->profile->timeline->tasks[at->task];

	return is_idle(list, at->task) && at->state == TASK_BLOCKED &&
	    (interval_is_cut(at) ||
		at->end_ns - at->start_ns >
		    (task->end_ns - task->start_ns) / 2);
}

static int
compare_waits(const void *left, const void *right)
{
	const struct wait *const a = left, *const b = right;
	int order = compare_u64(a->idle, b->idle);

	order =
	    order != 0 ? order : compare_u64(b->duration_ns, a->duration_ns);
	return order != 0 ?
	    order :
	    compare_u64((uintptr_t)a->interval, (uintptr_t)b->interval);
}

int
wait_list_make(struct wait_list *list, const struct profile *profile,
    const struct wait_filter *filter)
{
	const struct timeline *const line = profile->timeline;
	const unsigned states = filter->states != 0 ?
	    filter->states :
	    1u << TASK_BLOCKED | 1u << TASK_RUNNABLE;

	*list = (struct wait_list) { .profile = profile,
		.sets_idle_apart = !filter->ranks_idle && has_busy_task(line),
		.waits = calloc(line->nintervals + 1, sizeof(*list->waits)),
		.name_hashes = calloc(profile->nnodes + 1, sizeof(uint64_t)) };
	if (list->waits == NULL || list->name_hashes == NULL)
		return failure_no_memory();
	hash_stacks(profile, list->name_hashes);
	for (size_t i = 0; i < line->nintervals; i++) {
		const struct timeline_interval *const at = &line->intervals[i];
		const struct wait wait = { at, at->end_ns - at->start_ns,
			is_idling(list, at) };

		if ((states & 1u << at->state) != 0 &&
		    (!line->by_region ||
			(at->flags & TIMELINE_IN_REGION) != 0) &&
		    wait.duration_ns >= filter->min_ns)
			list->waits[list->count++] = wait;
	}
	qsort(list->waits, list->count, sizeof(*list->waits), compare_waits);
	return 0;
}

void
wait_list_free(struct wait_list *list)
{
	free(list->waits);
	free(list->name_hashes);
}

uint64_t
wait_likeness(const struct wait_list *list, const struct wait *wait)
{
	const struct timeline_interval *const at = wait->interval;
	uint64_t hash = 0;

	if (at->stack != PROFILE_NONE)
		return hash_mix(list->name_hashes[at->stack], at->state);
	for (const char *c = list->profile->timeline->tasks[at->task].name;
	     *c != '\0'; c++)
		if (*c < '0' || *c > '9')
			hash = hash_mix(hash, (unsigned char)*c);
	return hash_mix(hash, at->state);
}

/* Below an interrupt's own frames lie those of whatever it interrupted. */
static uint64_t
hash_waker(const struct wait_list *list, const struct timeline_interval *at)
{
	struct brief_stack brief;
	uint64_t hash = 0;

	if ((at->flags & TIMELINE_WOKEN_BY_INTERRUPT) == 0)
		return hash_mix(at->waker,
		    at->waker_stack != PROFILE_NONE ?
			list->name_hashes[at->waker_stack] :
			0);
	brief = brief_stack_of(list->profile, at->waker_stack);
	for (size_t i = 0; i < brief.count; i++)
		hash = hash_text(brief.names[i], hash);
	return hash;
}

/* An address means one futex only within a process. */
static uint64_t
hash_lock(const struct timeline *line, const struct timeline_interval *at)
{
	return hash_mix(line->tasks[at->task].process, at->lock);
}

static uint64_t
hash_lock_of_sum(const struct timeline *line, const struct wait_sum *sum)
{
	return hash_mix(
	    hash_lock(line, sum->longest->interval), sum->longest->idle);
}

const struct wait_sum *
wait_sums_first_waker(
    const struct wait_sums *wakers, const struct wait_sum *lock)
{
	const uint32_t at = table_get(
	    &wakers->first_of_lock, hash_lock_of_sum(wakers->line, lock));

	return at != TABLE_NONE ? &wakers->sums[at] : NULL;
}

static int
link_wakers_of_locks(struct wait_sums *sums)
{
	for (size_t i = sums->count; i-- > 0;) {
		struct wait_sum *const sum = &sums->sums[i];

		sum->next_of_lock = wait_sums_first_waker(sums, sum);
		if (!table_set(&sums->first_of_lock,
			hash_lock_of_sum(sums->line, sum), (uint32_t)i))
			return failure_no_memory();
	}
	return 0;
}

/* Waits come longest first. */
static void
add_to_sum(struct wait_sum *sum, const struct wait *wait)
{
	if (sum->count++ == 0)
		sum->longest = wait;
	sum->total_ns += wait->duration_ns;
}

/* False if the key does not apply to the wait. */
static bool
hash_key(const struct wait_list *list, const struct wait *wait,
    enum wait_key key, uint64_t *hash)
{
	const struct timeline_interval *const at = wait->interval;
	const struct timeline *const line = list->profile->timeline;

	switch (key) {
	case WAITS_BY_WAKER:
		*hash = hash_waker(list, at);
		return at->waker != PROFILE_NONE ||
		    (at->flags & TIMELINE_WOKEN_BY_INTERRUPT) != 0;
	case WAITS_BY_LOCK:
		*hash = hash_lock(line, at);
		return at->lock != 0;
	case WAITS_BY_LOCK_AND_WAKER:
		*hash = hash_mix(hash_lock(line, at), hash_waker(list, at));
		return at->lock != 0;
	default:
		*hash = wait_likeness(list, wait);
		return key == WAITS_BY_LIKENESS || at->stack != PROFILE_NONE;
	}
}

/* NULL if out of memory. */
static struct wait_sum *
find_sum(struct wait_sums *sums, struct table *index, uint64_t hash)
{
	const uint32_t at = table_get(index, hash);

	if (at != TABLE_NONE)
		return &sums->sums[at];
	if (!ARRAY_RESERVE(sums->sums, sums->capacity, sums->count + 1) ||
	    !table_add(index, hash, (uint32_t)sums->count))
		return NULL;
	sums->sums[sums->count] = (struct wait_sum) { 0 };
	return &sums->sums[sums->count++];
}

static int
compare_sums(const void *left, const void *right)
{
	const struct wait_sum *const a = left, *const b = right;
	int order = compare_u64(a->longest->idle, b->longest->idle);

	order = order != 0 ? order : compare_u64(b->total_ns, a->total_ns);
	return order != 0 ? order : compare_waits(a->longest, b->longest);
}

int
wait_sums_make(
    struct wait_sums *sums, const struct wait_list *list, enum wait_key key)
{
	struct table index = { 0 };

	*sums = (struct wait_sums) { .line = list->profile->timeline };
	for (size_t i = 0; i < list->count; i++) {
		const struct wait *const wait = &list->waits[i];
		struct wait_sum *sum = &sums->keyless;
		uint64_t hash;

		if (hash_key(list, wait, key, &hash) &&
		    (sum = find_sum(
			 sums, &index, hash_mix(hash, wait->idle))) == NULL) {
			table_free(&index);
			return failure_no_memory();
		}
		add_to_sum(sum, wait);
	}
	table_free(&index);
	if (sums->count > 0)
		qsort(
		    sums->sums, sums->count, sizeof(*sums->sums), compare_sums);
	return key == WAITS_BY_LOCK_AND_WAKER ? link_wakers_of_locks(sums) : 0;
}

void
wait_sums_free(struct wait_sums *sums)
{
	free(sums->sums);
	table_free(&sums->first_of_lock);
}

static int
compare_threads(const void *left, const void *right)
{
	const struct thread_waits *const a = left, *const b = right;
	int order = compare_u64(a->idle, b->idle);

	order = order != 0 ? order :
			     compare_u64(b->waits.total_ns, a->waits.total_ns);
	return order != 0 ? order :
			    compare_u64((uintptr_t)a->task, (uintptr_t)b->task);
}

int
thread_list_make(struct thread_list *threads, const struct wait_list *list)
{
	const struct timeline *const line = list->profile->timeline;
	struct thread_waits *const all = calloc(line->ntasks + 1, sizeof(*all));

	*threads = (struct thread_list) { all, 0 };
	if (all == NULL)
		return failure_no_memory();
	for (size_t i = 0; i < list->count; i++)
		add_to_sum(
		    &all[list->waits[i].interval->task].waits, &list->waits[i]);
	for (size_t i = 0; i < line->nintervals; i++) {
		const uint32_t task = line->intervals[i].task;

		if (i == 0 || line->intervals[i - 1].task != task)
			all[threads->count++] =
			    (struct thread_waits) { &line->tasks[task],
				    all[task].waits, is_idle(list, task) };
	}
	qsort(all, threads->count, sizeof(*all), compare_threads);
	return 0;
}

void
thread_list_free(struct thread_list *threads)
{
	free(threads->threads);
}
