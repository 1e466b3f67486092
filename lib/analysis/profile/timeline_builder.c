#include "analysis/profile/timeline_builder.h"

#include <stdio.h>

#include "base/array.h"
#include "base/macros.h"

/* Times are cut to this, so that sums of two or three do not overflow. */
#define TIME_MAX (UINT64_MAX / 4)

/* The latest task to have an id. */
struct tid_entry {
	struct task_entry entry; /* whose name is the task's */
	uint32_t task;
};

void
timeline_init(struct timeline_builder *t,
    const struct duration_tracker *duration, const struct filter *filter)
{
	*t = (struct timeline_builder) { .duration = duration,
		.filter = filter,
		.timeline.start_ns = UINT64_MAX,
		.by_tid = TASK_TABLE_OF(struct tid_entry, NULL) };
}

static uint64_t
after_origin(const struct timeline_builder *t, uint64_t elapsed_ns)
{
	return t->origin_ns + min_u64(elapsed_ns, TIME_MAX);
}

uint64_t
timeline_time(const struct timeline_builder *t, uint64_t time_ns)
{
	return after_origin(t, duration_elapsed(t->duration, time_ns));
}

static struct stretch
filter_range(const struct timeline_builder *t)
{
	return (struct stretch) { after_origin(t, t->filter->from_ns),
		after_origin(t, t->filter->to_ns) };
}

static bool
has_exited(const struct timeline_builder *t, uint32_t task)
{
	return (t->timeline.tasks[task].flags & TIMELINE_TASK_EXITED) != 0;
}

static uint32_t
find_task(const struct timeline_builder *t, int32_t tid)
{
	const struct tid_entry *const known = task_table_find(&t->by_tid, tid);

	return known != NULL ? known->task : PROFILE_NONE;
}

static uint32_t
add_task(struct timeline_builder *t, struct timeline_task task)
{
	struct timeline *const line = &t->timeline;
	const uint32_t at = (uint32_t)line->ntasks;
	struct tid_entry *known;

	if (at == PROFILE_NONE ||
	    !ARRAY_RESERVE(line->tasks, t->task_capacity, line->ntasks + 1) ||
	    (known = pmci_task_add(&t->by_tid, task.tid)) == NULL ||
	    !task_states_begin(&t->states, task.start_ns,
		(task.flags & TIMELINE_TASK_FORKED) != 0))
		return PROFILE_NONE;
	known->task = at;
	known->entry.name = task.name;
	task.process = task.pid == task.tid ? at : find_task(t, task.pid);
	line->tasks[line->ntasks++] = task;
	return at;
}

/* A task that has only been mentioned so far is outside the recording. */
static uint32_t
add_mentioned(
    struct timeline_builder *t, int32_t pid, int32_t tid, uint64_t now)
{
	return add_task(t,
	    (struct timeline_task) { .pid = pid,
		.tid = tid,
		.parent = PROFILE_NONE,
		.flags = TIMELINE_TASK_OUTSIDE,
		.start_ns = now });
}

static bool
need_process(struct timeline_builder *t, int32_t pid, uint64_t now)
{
	return find_task(t, pid) != PROFILE_NONE ||
	    add_mentioned(t, pid, pid, now) != PROFILE_NONE;
}

static uint32_t
mention(struct timeline_builder *t, int32_t pid, int32_t tid, uint64_t now)
{
	const int32_t id = tid >= 0 ? tid : pid;
	const uint32_t task = find_task(t, id);

	if (task != PROFILE_NONE && t->timeline.tasks[task].pid == pid)
		return task;
	if (id != pid && !need_process(t, pid, now))
		return PROFILE_NONE;
	return add_mentioned(t, pid, id, now);
}

uint32_t
timeline_task_of(struct timeline_builder *t, const struct pmc_record *record)
{
	const uint32_t task = mention(
	    t, record->pid, record->tid, timeline_time(t, record->time_ns));

	if (task != PROFILE_NONE)
		t->timeline.tasks[task].flags &= ~TIMELINE_TASK_OUTSIDE;
	return task;
}

bool
timeline_add_mark(struct timeline_builder *t, struct timeline_mark mark)
{
	struct timeline *const line = &t->timeline;
	const struct stretch range = filter_range(t);

	if (mark.end_ns < range.start_ns || mark.start_ns >= range.end_ns)
		return true;
	mark.start_ns = max_u64(mark.start_ns, range.start_ns);
	mark.end_ns = min_u64(mark.end_ns, range.end_ns);
	if ((mark.name != NULL &&
		(mark.name = pmci_strings_intern(&t->names, mark.name)) ==
		    NULL) ||
	    !ARRAY_RESERVE(line->marks, t->mark_capacity, line->nmarks + 1))
		return false;
	line->marks[line->nmarks++] = mark;
	return true;
}

/* The CPU time that a sample stands for, if its event is a clock; else 0. */
static uint64_t
clock_time(const struct profile_event *event, uint64_t weight)
{
	if ((event->flags & PMC_DECLARED_OFF_CPU) != 0)
		return 0;
	weight = min_u64(weight, NS_PER_SECOND * 3600);
	if (strcmp(event->unit, "ns") == 0)
		return weight;
	return strstr(event->name, "CLOCK.HARD") != NULL ? weight * NS_PER_MS :
							   0;
}

bool
timeline_add_sample(struct timeline_builder *t, const struct pmc_record *record,
    const struct profile_event *event, struct timeline_sample sample,
    uint32_t leaf)
{
	struct timeline *const line = &t->timeline;
	const uint64_t cpu_ns = clock_time(event, sample.weight);

	sample.time_ns =
	    min_u64(timeline_time(t, record->time_ns), filter_range(t).end_ns);
	if ((sample.task = timeline_task_of(t, record)) == PROFILE_NONE ||
	    !ARRAY_RESERVE(
		line->samples, t->sample_capacity, line->nsamples + 1))
		return false;
	line->samples[line->nsamples++] = sample;
	if (t->clock == NULL && cpu_ns != 0)
		t->clock = event->name;
	if (t->clock == event->name)
		line->tasks[sample.task].cpu_ns += cpu_ns;
	/* A kernel sample can come just before the switch that brings it in. */
	if ((record->u.sample.flags & PMC_SAMPLE_USER) != 0 &&
	    (event->flags & PMC_DECLARED_OFF_CPU) == 0)
		task_states_seen_running(&t->states, sample.task, record->cpu);
	if ((event->flags & PMC_DECLARED_OFF_CPU) != 0 &&
	    record->u.sample.depth > 0)
		task_states_set_stack(&t->states, sample.task, leaf);
	return true;
}

bool
timeline_add_wakeup(
    struct timeline_builder *t, const struct pmc_record *record, uint32_t leaf)
{
	const uint64_t now = timeline_time(t, record->time_ns);
	const uint32_t woken = find_task(t, record->u.sample.woken);
	struct waker waker = { PROFILE_NONE, leaf, 0 };

	t->timeline.has_wakeups = true;
	if (woken == PROFILE_NONE || has_exited(t, woken))
		return true;
	if ((record->u.sample.flags & PMC_SAMPLE_INTERRUPT) != 0)
		waker.flags = TIMELINE_WOKEN_BY_INTERRUPT;
	else if (record->tid > 0 &&
	    (waker.task = mention(t, record->pid, record->tid, now)) ==
		PROFILE_NONE)
		return false;
	return task_states_wake(&t->states, woken, now, waker);
}

bool
timeline_add_leaving(
    struct timeline_builder *t, const struct pmc_record *record, uint32_t leaf)
{
	const uint32_t task = timeline_task_of(t, record);

	if (task != PROFILE_NONE)
		task_states_set_next_stack(&t->states, task, leaf);
	return task != PROFILE_NONE;
}

/* An idle CPU is no task, and a dead thread has no id. */
static bool
take_switch(struct timeline_builder *t, const struct pmc_record *record)
{
	uint32_t task;

	if (record->tid <= 0)
		return true;
	/* A tracepoint names the next thread, but not its process. */
	if (record->pid < 0 &&
	    (task = find_task(t, record->tid)) == PROFILE_NONE)
		return true;
	if (record->pid >= 0 &&
	    (task = timeline_task_of(t, record)) == PROFILE_NONE)
		return false;
	return has_exited(t, task) ||
	    task_states_switch(&t->states, task,
		timeline_time(t, record->time_ns), record->cpu,
		&record->u.switched);
}

static bool
end_task(struct timeline_builder *t, uint32_t at, uint64_t now, bool exited)
{
	struct timeline_task *const task = &t->timeline.tasks[at];

	if (has_exited(t, at))
		return true;
	task->end_ns = max_u64(now, task->start_ns);
	task->flags |= exited ? TIMELINE_TASK_EXITED : 0;
	return task_states_end(&t->states, at, task->end_ns, exited);
}

static bool
take_name(
    struct timeline_builder *t, const struct pmc_record *record, uint32_t at)
{
	const char *name = pmci_task_name(&t->by_tid, record);
	struct tid_entry *known;

	if (at == PROFILE_NONE)
		return false;
	known = task_table_find(&t->by_tid, t->timeline.tasks[at].tid);
	if (name == NULL ||
	    (record->type == PMC_RECORD_ATTACH && known->entry.name != NULL))
		return true;
	name = pmci_strings_intern(&t->names, name);
	t->timeline.tasks[at].name = known->entry.name = name;
	return name != NULL;
}

static bool
take_fork(struct timeline_builder *t, const struct pmc_record *record)
{
	const struct pmc_record_task *const from = &record->u.task;
	const uint64_t now = timeline_time(t, record->time_ns);
	struct timeline_task task = { .pid = record->pid,
		.tid = record->tid >= 0 ? record->tid : record->pid,
		.parent = PROFILE_NONE,
		.flags = TIMELINE_TASK_FORKED,
		.start_ns = now };

	if ((from->parent_pid > 0 &&
		(task.parent = mention(t, from->parent_pid, from->parent_tid,
		     now)) == PROFILE_NONE) ||
	    (task.tid != task.pid && !need_process(t, task.pid, now)))
		return false;
	return take_name(t, record, add_task(t, task));
}

/* A thread that execs takes its leader's id, and its own is heard no more. */
static bool
replace_leader(struct timeline_builder *t, uint32_t leader, uint64_t now)
{
	struct timeline_task heir = t->timeline.tasks[leader];

	for (uint32_t i = leader + 1; i < t->timeline.ntasks; i++)
		if (t->timeline.tasks[i].process == leader &&
		    !end_task(t, i, now, true))
			return false;
	heir.parent = leader;
	heir.flags = 0;
	heir.start_ns = now;
	heir.cpu_ns = 0;
	heir.argc = 0;
	heir.argv = NULL;
	return add_task(t, heir) != PROFILE_NONE;
}

static bool
take_exec(struct timeline_builder *t, const struct pmc_record *record)
{
	const uint64_t now = timeline_time(t, record->time_ns);
	struct pmc_record of_process = *record;
	uint32_t task = find_task(t, record->pid);

	of_process.tid = record->pid;
	if (task != PROFILE_NONE && has_exited(t, task) &&
	    !replace_leader(t, task, now))
		return false;
	task = timeline_task_of(t, &of_process);
	if (!take_name(t, &of_process, task))
		return false;
	task_states_seen_running(&t->states, task, record->cpu);
	return timeline_add_mark(t,
	    (struct timeline_mark) { .start_ns = now,
		.end_ns = now,
		.name = t->timeline.tasks[task].name,
		.kind = MARK_EXEC,
		.task = task,
		.cpu = record->cpu });
}

static bool
take_exit(struct timeline_builder *t, const struct pmc_record *record)
{
	const uint32_t task = timeline_task_of(t, record);

	return task != PROFILE_NONE &&
	    end_task(t, task, timeline_time(t, record->time_ns), true);
}

static bool
take_loss(struct timeline_builder *t, const struct pmc_record *record)
{
	struct timeline_mark mark = { .end_ns =
					  timeline_time(t, record->time_ns),
		.count = record->u.lost.count,
		.kind = MARK_LOST,
		.task = PROFILE_NONE,
		.cpu = record->cpu };

	mark.start_ns = timeline_time(t, t->duration->loss_began_ns);
	if (record->u.lost.kind == PMC_LOSS_THROTTLED)
		mark.kind = MARK_THROTTLED;
	else if (record->u.lost.kind == PMC_LOSS_TRACE)
		mark.kind = MARK_TRACE_GAP;
	else if (!task_states_add_loss(&t->states,
		     (struct stretch) { mark.start_ns, mark.end_ns }))
		return false;
	return timeline_add_mark(t, mark);
}

static bool
take_times(struct timeline_builder *t, const struct pmc_record *record)
{
	const uint64_t paused_ns = t->duration->pause_began_ns;
	const struct stretch pause = { timeline_time(t, paused_ns),
		timeline_time(t, record->time_ns) };

	if (paused_ns == 0)
		return true;
	for (size_t i = t->first_task; i < t->timeline.ntasks; i++)
		if (!has_exited(t, (uint32_t)i) &&
		    !task_states_pause(&t->states, (uint32_t)i, pause))
			return false;
	return timeline_add_mark(t,
	    (struct timeline_mark) { .start_ns = pause.start_ns,
		.end_ns = pause.end_ns,
		.kind = MARK_PAUSE,
		.task = PROFILE_NONE,
		.cpu = -1 });
}

static void
begin_recording(struct timeline_builder *t, uint64_t wall_ns)
{
	t->undated |= wall_ns == 0 || wall_ns > TIME_MAX;
	t->origin_ns = t->undated ? min_u64(t->latest_ns, TIME_MAX) : wall_ns;
	if (t->recordings++ == 0 || t->origin_ns < t->earliest_ns)
		t->earliest_ns = t->origin_ns;
}

bool
timeline_add(struct timeline_builder *t, const struct pmc_record *record)
{
	switch (record->type) {
	case PMC_RECORD_START:
		begin_recording(t, record->u.start.wall_ns);
		return true;
	case PMC_RECORD_SWITCH:
		return take_switch(t, record);
	case PMC_RECORD_FORK:
		return take_fork(t, record);
	case PMC_RECORD_EXEC:
		return take_exec(t, record);
	case PMC_RECORD_NAME:
	case PMC_RECORD_ATTACH:
		/* The idle task counts only if it is sampled. */
		return record->pid < 0 ||
		    take_name(t, record,
			record->pid > 0 ? timeline_task_of(t, record) :
					  mention(t, 0, 0, t->origin_ns));
	case PMC_RECORD_EXIT:
		return take_exit(t, record);
	case PMC_RECORD_LOST:
		return take_loss(t, record);
	case PMC_RECORD_TIMES:
		return take_times(t, record);
	default:
		return true;
	}
}

/* A thread with no name has its process's, which comes before it. */
static bool
fill_name(struct timeline_builder *t, struct timeline_task *task)
{
	char number[32];

	if (task->name == NULL)
		task->name = t->timeline.tasks[task->process].name;
	if (task->name != NULL)
		return true;
	(void)snprintf(number, sizeof(number), "[pid %d]", task->pid);
	return (task->name = pmci_strings_intern(&t->names, number)) != NULL;
}

static uint64_t
clamp(uint64_t time_ns, struct stretch range)
{
	return min_u64(max_u64(time_ns, range.start_ns), range.end_ns);
}

static void
filter_task(const struct timeline_builder *t, struct timeline_task *task,
    struct stretch range)
{
	const struct profile_thread thread = { task->pid, task->tid,
		t->timeline.tasks[task->process].name, task->name };

	if (task->end_ns < range.start_ns || task->start_ns > range.end_ns ||
	    !filter_keeps_thread(t->filter, &thread))
		task->flags |= TIMELINE_TASK_OUTSIDE;
	if (task->start_ns < range.start_ns)
		task->flags &= ~TIMELINE_TASK_FORKED;
	if (task->end_ns > range.end_ns)
		task->flags &= ~TIMELINE_TASK_EXITED;
	task->start_ns = clamp(task->start_ns, range);
	task->end_ns = clamp(task->end_ns, range);
}

bool
timeline_end_recording(struct timeline_builder *t)
{
	struct timeline *const line = &t->timeline;
	const uint64_t end = timeline_time(t, t->duration->current.latest_ns);
	struct stretch range = filter_range(t);

	if (t->recordings == 0 && line->ntasks == 0)
		return true;
	t->latest_ns = max_u64(t->latest_ns, end);
	if (range.start_ns <= end) {
		range.end_ns = min_u64(range.end_ns, end);
		line->start_ns = min_u64(line->start_ns, range.start_ns);
		line->end_ns = max_u64(line->end_ns, range.end_ns);
	}
	for (size_t i = t->first_task; i < line->ntasks; i++) {
		if (!end_task(t, (uint32_t)i, end, false) ||
		    !fill_name(t, &line->tasks[i]))
			return false;
		filter_task(t, &line->tasks[i], range);
	}
	t->first_task = line->ntasks;
	pmci_task_clear(&t->by_tid);
	line->has_switches |= t->states.saw_switch;
	return task_states_end_recording(&t->states, range);
}

static int
compare_samples(const void *left, const void *right)
{
	const struct timeline_sample *const a = left, *const b = right;
	const int order = compare_u64(a->time_ns, b->time_ns);

	return order != 0 ? order : compare_u64(a->entry, b->entry);
}

static int
compare_intervals(const void *left, const void *right)
{
	const struct timeline_interval *const a = left, *const b = right;
	const int order = compare_u64(a->task, b->task);

	return order != 0 ? order : compare_u64(a->start_ns, b->start_ns);
}

static int
compare_marks(const void *left, const void *right)
{
	const struct timeline_mark *const a = left, *const b = right;
	int order = compare_u64(a->start_ns, b->start_ns);

	order = order != 0 ? order : compare_u64(b->end_ns, a->end_ns);
	return order != 0 ? order : compare_u64(a->depth, b->depth);
}

/* A task that has samples is in the profile, whatever it was last called. */
static void
finish_samples(struct timeline *line, uint64_t zero_ns)
{
	bool sorted = true;

	for (size_t i = 0; i < line->nsamples; i++) {
		struct timeline_sample *const sample = &line->samples[i];

		sample->time_ns -= min_u64(sample->time_ns, zero_ns);
		sorted &= i == 0 || sample[-1].time_ns <= sample->time_ns;
		line->tasks[sample->task].flags &= ~TIMELINE_TASK_OUTSIDE;
	}
	if (!sorted)
		qsort(line->samples, line->nsamples, sizeof(*line->samples),
		    compare_samples);
}

static bool
is_outside(const struct timeline *line, uint32_t task)
{
	return task != PROFILE_NONE &&
	    (line->tasks[task].flags & TIMELINE_TASK_OUTSIDE) != 0;
}

static void
shift(uint64_t *start_ns, uint64_t *end_ns, uint64_t zero_ns)
{
	*start_ns -= min_u64(*start_ns, zero_ns);
	*end_ns -= min_u64(*end_ns, zero_ns);
}

static void
finish_intervals(
    struct timeline *line, const struct task_states *states, uint64_t zero_ns)
{
	line->intervals = states->intervals;
	for (size_t i = 0; i < states->count; i++) {
		struct timeline_interval interval = states->intervals[i];

		if (is_outside(line, interval.task))
			continue;
		shift(&interval.start_ns, &interval.end_ns, zero_ns);
		line->tasks[interval.task].state_ns[interval.state] +=
		    interval.end_ns - interval.start_ns;
		line->intervals[line->nintervals++] = interval;
	}
	if (line->nintervals > 0)
		qsort(line->intervals, line->nintervals,
		    sizeof(*line->intervals), compare_intervals);
}

static void
finish_marks(struct timeline *line, uint64_t zero_ns)
{
	const size_t all = line->nmarks;

	line->nmarks = 0;
	for (size_t i = 0; i < all; i++) {
		struct timeline_mark mark = line->marks[i];

		shift(&mark.start_ns, &mark.end_ns, zero_ns);
		if (!is_outside(line, mark.task))
			line->marks[line->nmarks++] = mark;
	}
	if (line->nmarks > 0)
		qsort(line->marks, line->nmarks, sizeof(*line->marks),
		    compare_marks);
}

static void
finish_task(struct timeline_task *task, bool has_clock, uint64_t zero_ns)
{
	const uint64_t *const in = task->state_ns;

	shift(&task->start_ns, &task->end_ns, zero_ns);
	if (in[TASK_RUNNING] + in[TASK_RUNNABLE] + in[TASK_BLOCKED] > 0 &&
	    running_time_is_sure(in))
		task->cpu_ns = in[TASK_RUNNING];
	else if (!has_clock || (task->flags & TIMELINE_TASK_OUTSIDE) != 0)
		task->cpu_ns = PMC_TIME_UNKNOWN;
}

bool
timeline_finish(struct timeline_builder *t, struct profile *profile)
{
	struct timeline *const line = &t->timeline;
	const uint64_t zero_ns = t->earliest_ns;

	if (t->finished)
		return true;
	if (!timeline_end_recording(t))
		return false;
	t->finished = true;
	line->start_ns = min_u64(line->start_ns, line->end_ns);
	shift(&line->start_ns, &line->end_ns, zero_ns);
	finish_samples(line, zero_ns);
	finish_intervals(line, &t->states, zero_ns);
	finish_marks(line, zero_ns);
	for (size_t i = 0; i < line->ntasks; i++)
		finish_task(&line->tasks[i], t->clock != NULL, zero_ns);
	profile->start_wall_ns = zero_ns;
	profile->timeline = line;
	return true;
}

void
timeline_free(struct timeline_builder *t)
{
	free(t->timeline.samples);
	free(t->timeline.tasks);
	free(t->timeline.marks);
	task_states_free(&t->states);
	pmci_task_clear(&t->by_tid);
	pmci_strings_free(&t->names);
}
