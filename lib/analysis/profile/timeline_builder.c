#include "analysis/profile/timeline_builder.h"

#include <stdio.h>

#include "analysis/profile/idle_tasks.h"
#include "analysis/profile/timeline_arrange.h"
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
    const struct duration_tracker *duration, const struct filter *filter,
    const struct regions *regions)
{
	*t = (struct timeline_builder) { .duration = duration,
		.filter = filter,
		.regions = regions,
		.timeline.start_ns = UINT64_MAX,
		.by_tid = TASK_TABLE_OF(struct tid_entry, NULL) };
}

static uint64_t
after_origin(const struct timeline_builder *t, uint64_t elapsed_ns)
{
	return t->origin_ns + min_u64(elapsed_ns, TIME_MAX);
}

/* A record's time, as the timeline has it until it is finished. */
static uint64_t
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

/* The task of a record's thread, which is added if it is new. */
static uint32_t
timeline_task_of(struct timeline_builder *t, const struct pmc_record *record)
{
	const uint32_t task = mention(
	    t, record->pid, record->tid, timeline_time(t, record->time_ns));

	if (task != PROFILE_NONE)
		t->timeline.tasks[task].flags &= ~TIMELINE_TASK_OUTSIDE;
	return task;
}

/* Copies the name, and cuts the mark to the filter's range. */
static bool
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

bool
timeline_add_region(void *builder, const struct region_visit *visit)
{
	struct timeline_builder *const t = builder;
	const struct pmc_record begin = {
		.time_ns = visit->begin_ns, .pid = visit->pid, .tid = visit->tid
	};
	const struct timeline_mark mark = { .start_ns = timeline_time(
						t, visit->begin_ns),
		.end_ns = timeline_time(t, visit->end_ns),
		.name = visit->name,
		.kind = MARK_REGION,
		.task = timeline_task_of(t, &begin),
		.cpu = -1,
		.depth = visit->depth };

	return mark.task != PROFILE_NONE && timeline_add_mark(t, mark);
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

static bool
keep_sample(struct timeline_builder *t, const struct timeline_sample *sample)
{
	struct timeline *const line = &t->timeline;

	if (!t->tracks_only) {
		if (!ARRAY_RESERVE(
			line->samples, t->sample_capacity, line->nsamples + 1))
			return false;
		line->samples[line->nsamples++] = *sample;
	}
	return sample_track_add(&line->tasks[sample->task].track,
	    (struct track_sample) {
		sample->time_ns, sample->weight, sample->entry });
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
	    !keep_sample(t, &sample))
		return false;
	if (t->clock == NULL && cpu_ns != 0)
		t->clock = event->name;
	if (t->clock == event->name)
		line->tasks[sample.task].cpu_ns += cpu_ns;
	/* A kernel sample can come just before the switch that brings it in. */
	if ((record->u.sample.flags & PMC_SAMPLE_USER) != 0 &&
	    (event->flags & PMC_DECLARED_OFF_CPU) == 0)
		task_states_seen_running(&t->states, sample.task, record->cpu);
	if ((event->flags & PMC_DECLARED_OFF_CPU) != 0 &&
	    record->u.sample.depth > 0) {
		task_states_set_stack(&t->states, sample.task, leaf);
		line->has_wait_stacks = true;
	}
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

	t->timeline.has_wait_stacks |= leaf != PROFILE_NONE;
	if (task != PROFILE_NONE)
		task_states_set_next_stack(&t->states, task, leaf);
	return task != PROFILE_NONE;
}

static bool
take_switch(struct timeline_builder *t, const struct pmc_record *record)
{
	uint32_t task;

	t->timeline.has_futexes |= record->u.switched.futex != 0;
	if (record->cpu >= 0 && record->cpu < CPU_SETSIZE)
		CPU_SET((size_t)record->cpu, &t->switched_cpus);
	/* A tracepoint names the next thread, but not its process. */
	task = record->pid < 0 ? find_task(t, record->tid) :
				 timeline_task_of(t, record);
	if (task == PROFILE_NONE)
		return record->pid < 0;
	if (has_exited(t, task))
		return true;
	if (!task_states_switch(&t->states, task,
		timeline_time(t, record->time_ns), record->cpu,
		&record->u.switched))
		return false;
	if (regions_keep_thread(t->regions, record->tid))
		task_states_set_in_region(&t->states, task);
	return true;
}

static bool
end_task(struct timeline_builder *t, uint32_t at, uint64_t now, bool exited)
{
	struct timeline_task *const task = &t->timeline.tasks[at];

	if (has_exited(t, at))
		return true;
	task->end_ns = now;
	task->flags |= exited ? TIMELINE_TASK_EXITED : 0;
	return task_states_end(&t->states, at, &task->end_ns, exited);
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

static void
copy_arguments(struct timeline_task *to, const struct timeline_task *from)
{
	to->argc = from->argc;
	to->argv = from->argv;
	to->flags = (to->flags & ~TIMELINE_TASK_ARGV_CUT) |
	    (from->flags & TIMELINE_TASK_ARGV_CUT);
}

/* The strings follow the array, in one block. The last may lack its NUL. */
static bool
take_arguments(struct timeline_builder *t, const struct pmc_record *record)
{
	const size_t size = record->u.aux.size;
	const uint32_t task = find_task(t, record->pid);
	struct timeline_task found = { 0 };
	const char **argv;
	char *text;

	if (task == PROFILE_NONE || size == 0)
		return true;
	for (size_t i = 0; i < size; i++)
		found.argc += record->u.aux.data[i] == '\0' || i == size - 1;
	if (!ARRAY_RESERVE(t->argvs, t->argv_capacity, t->nargvs + 1) ||
	    (argv = calloc(1, (found.argc + 1) * sizeof(*argv) + size + 1)) ==
		NULL)
		return false;
	found.argv = t->argvs[t->nargvs++] = argv;
	text = memcpy(argv + found.argc + 1, record->u.aux.data, size);
	for (uint32_t i = 0; i < found.argc; text += strlen(text) + 1)
		argv[i++] = text;
	if ((record->u.aux.flags & PMC_AUX_TRUNCATED) != 0)
		found.flags = TIMELINE_TASK_ARGV_CUT;
	copy_arguments(&t->timeline.tasks[task], &found);
	return true;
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
	if (task.tid == task.pid && task.parent != PROFILE_NONE)
		copy_arguments(&task,
		    &t->timeline.tasks[t->timeline.tasks[task.parent].process]);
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
	heir.track = (struct sample_track) { 0 };
	return add_task(t, heir) != PROFILE_NONE;
}

/* The events of a command come on at its exec. Until then it is the recorder.
 */
static void
begin_command(struct timeline_builder *t, uint32_t task, uint64_t now)
{
	struct timeline_task *const command = &t->timeline.tasks[task];

	if (command->track.count > 0)
		now = min_u64(now, command->track.earliest_ns);
	if (!t->follows_cpus && task_states_begin_later(&t->states, task, now))
		command->start_ns = now;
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
	copy_arguments(&t->timeline.tasks[task], &(struct timeline_task) { 0 });
	if (task == t->first_task && task + 1 == t->timeline.ntasks)
		begin_command(t, task, now);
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

/* The idle task counts only if it is sampled. */
static uint32_t
task_named(struct timeline_builder *t, const struct pmc_record *record)
{
	if (record->pid > 0 && (record->u.task.flags & PMC_TASK_OUTSIDE) == 0)
		return timeline_task_of(t, record);
	return mention(
	    t, record->pid, record->tid, timeline_time(t, record->time_ns));
}

bool
timeline_add(struct timeline_builder *t, const struct pmc_record *record)
{
	switch (record->type) {
	case PMC_RECORD_START:
		begin_recording(t, record->u.start.wall_ns);
		t->ncpus = record->u.start.ncpu;
		t->follows_cpus = false;
		CPU_ZERO(&t->switched_cpus);
		return true;
	case PMC_RECORD_EVENT:
		t->follows_cpus |=
		    (record->u.event.flags & PMC_DECLARED_SYSTEM) != 0;
		return true;
	case PMC_RECORD_ARGUMENTS:
		return take_arguments(t, record);
	case PMC_RECORD_SWITCH:
		return take_switch(t, record);
	case PMC_RECORD_FORK:
		return take_fork(t, record);
	case PMC_RECORD_EXEC:
		return take_exec(t, record);
	case PMC_RECORD_NAME:
	case PMC_RECORD_ATTACH:
		return record->pid < 0 ||
		    take_name(t, record, task_named(t, record));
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
	for (size_t i = t->first_task; i < line->ntasks; i++)
		if (!end_task(t, (uint32_t)i, end, false) ||
		    !fill_name(t, &line->tasks[i]))
			return false;
	idle_tasks_mark(line, &t->states);
	for (size_t i = t->first_task; i < line->ntasks; i++)
		filter_task(t, &line->tasks[i], range);
	t->missed_cpus |= t->follows_cpus && t->states.saw_switch &&
	    (uint32_t)CPU_COUNT(&t->switched_cpus) < t->ncpus;
	t->first_task = line->ntasks;
	pmci_task_clear(&t->by_tid);
	line->has_switches |= t->states.saw_switch;
	return task_states_end_recording(&t->states, range);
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
	timeline_arrange(line, &t->states, zero_ns, t->clock != NULL);
	line->by_region = t->regions->wanted != NULL;
	profile->start_wall_ns = zero_ns;
	idle_tasks_unmark_lock_waiters(line, profile);
	profile->timeline = line;
	return true;
}

void
timeline_free(struct timeline_builder *t)
{
	free(t->timeline.samples);
	for (size_t i = 0; i < t->timeline.ntasks; i++)
		free(t->timeline.tasks[i].track.bytes);
	free(t->timeline.tasks);
	free(t->timeline.marks);
	for (size_t i = 0; i < t->nargvs; i++)
		free(t->argvs[i]);
	free(t->argvs);
	task_states_free(&t->states);
	pmci_task_clear(&t->by_tid);
	pmci_strings_free(&t->names);
}
