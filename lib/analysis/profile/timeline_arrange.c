#include "analysis/profile/timeline_arrange.h"

#include <stdlib.h>

#include "base/macros.h"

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
	}
	for (size_t i = 0; i < line->ntasks; i++)
		if (line->tasks[i].track.count > 0)
			line->tasks[i].flags &= ~TIMELINE_TASK_OUTSIDE;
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

void
timeline_arrange(struct timeline *line, const struct task_states *states,
    uint64_t zero_ns, bool has_clock)
{
	line->start_ns = min_u64(line->start_ns, line->end_ns);
	shift(&line->start_ns, &line->end_ns, zero_ns);
	finish_samples(line, zero_ns);
	finish_intervals(line, states, zero_ns);
	finish_marks(line, zero_ns);
	for (size_t i = 0; i < line->ntasks; i++)
		finish_task(&line->tasks[i], has_clock, zero_ns);
}
