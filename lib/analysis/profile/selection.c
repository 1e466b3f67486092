/* The part of a profile that lies in a stretch of time. */
#include <stdlib.h>
#include <string.h>

#include "analysis/profile/events.h"
#include "analysis/profile/functions.h"
#include "analysis/profile/timeline.h"
#include "analysis/util/failure.h"
#include "base/macros.h"

struct selector {
	struct profile *part;
	const struct profile *whole;
	uint64_t from_ns, to_ns;
	uint32_t task;
};

static uint64_t
overlap(const struct selector *s, uint64_t start_ns, uint64_t end_ns)
{
	return excess(min_u64(end_ns, s->to_ns), max_u64(start_ns, s->from_ns));
}

static bool
keeps_task(const struct selector *s, uint32_t task)
{
	return s->task == PROFILE_NONE || task == s->task;
}

static void
select_sample(const struct selector *s, const struct timeline_sample *sample)
{
	struct profile_entry *const entry = &s->part->entries[sample->entry];
	struct profile_event *const event = &s->part->events[entry->event];
	struct profile_quality *const quality = &s->part->quality;
	const uint64_t time_ns = sample->time_ns;
	uint64_t weight = sample->weight;
	bool kept = time_ns >= s->from_ns && time_ns < s->to_ns;

	if ((event->flags & PMC_DECLARED_OFF_CPU) != 0) {
		weight = overlap(s, excess(time_ns, weight), time_ns);
		kept = weight > 0;
	}
	if (!kept || !keeps_task(s, sample->task)) {
		quality->filtered++;
		return;
	}
	entry->samples++;
	entry->squares += (double)weight * (double)weight;
	entry->weight += min_u64(weight, UINT64_MAX - entry->weight);
	event_add_sample(event, weight);
	quality->samples++;
	quality->truncated += (sample->flags & TIMELINE_SAMPLE_TRUNCATED) != 0;
	quality->overflowed +=
	    (sample->flags & TIMELINE_SAMPLE_OVERFLOWED) != 0;
	quality->at_max_stack +=
	    (sample->flags & TIMELINE_SAMPLE_AT_MAX_STACK) != 0;
	quality->dubious_frames += sample->dubious_frames;
}

static void
select_samples(const struct selector *s)
{
	const struct timeline *const line = s->whole->timeline;
	struct profile *const part = s->part;

	for (size_t i = 0; i < part->nevents; i++) {
		part->events[i] = s->whole->events[i];
		part->events[i].samples = part->events[i].weight = 0;
	}
	for (size_t i = 0; i < s->whole->nentries; i++) {
		part->entries[i] = s->whole->entries[i];
		part->entries[i].samples = part->entries[i].weight = 0;
		part->entries[i].squares = 0;
	}
	for (size_t i = 0; i < line->nsamples; i++)
		select_sample(s, &line->samples[i]);
	part->nentries = 0;
	for (size_t i = 0; i < s->whole->nentries; i++)
		if (part->entries[i].samples != 0)
			part->entries[part->nentries++] = part->entries[i];
}

/* A loss that may lie in the range counts in full. */
static void
select_mark(const struct selector *s, const struct timeline_mark *mark)
{
	struct profile_quality *const q = &s->part->quality;

	if (mark->end_ns < s->from_ns || mark->start_ns >= s->to_ns)
		return;
	if (mark->kind == MARK_LOST)
		q->lost += mark->count;
	else if (mark->kind == MARK_THROTTLED)
		q->throttled += mark->count;
	else if (mark->kind == MARK_TRACE_GAP)
		q->trace_gaps += mark->count;
	else if (mark->kind == MARK_EXEC)
		q->execs += keeps_task(s, mark->task);
	else if (mark->kind == MARK_PAUSE)
		q->wall_ns = excess(
		    q->wall_ns, overlap(s, mark->start_ns, mark->end_ns));
}

uint64_t
timeline_state_time(const struct timeline *line, enum task_state state)
{
	uint64_t total = 0;

	for (size_t i = 0; i < line->ntasks; i++)
		total += line->tasks[i].state_ns[state];
	return total;
}

uint64_t
timeline_cpu_time(const struct timeline *line, uint64_t from_ns, uint64_t to_ns,
    uint32_t task)
{
	const struct selector s = { NULL, NULL, from_ns, to_ns, task };
	uint64_t in[TASK_STATES] = { 0 };

	for (size_t i = 0; i < line->nintervals; i++) {
		const struct timeline_interval *const at = &line->intervals[i];

		if (keeps_task(&s, at->task))
			in[at->state] += overlap(&s, at->start_ns, at->end_ns);
	}
	return line->has_switches && running_time_is_sure(in) ?
	    in[TASK_RUNNING] :
	    PMC_TIME_UNKNOWN;
}

int
profile_select(struct profile *part, const struct profile *whole,
    uint64_t from_ns, uint64_t to_ns, uint32_t task)
{
	const struct selector s = { part, whole, from_ns, to_ns, task };
	const struct timeline *const line = whole->timeline;
	struct profile_quality *const q = &part->quality;

	*part = *whole;
	part->timeline = NULL;
	part->order = NULL;
	part->norder = 0;
	part->events = calloc(whole->nevents + 1, sizeof(*part->events));
	part->entries = calloc(whole->nentries + 1, sizeof(*part->entries));
	if (part->events == NULL || part->entries == NULL) {
		profile_selection_free(part);
		return failure_no_memory();
	}
	*q = (struct profile_quality) { .filtered = whole->quality.filtered,
		.unclaimed = whole->quality.unclaimed,
		.wall_ns = overlap(&s, line->start_ns, line->end_ns),
		.cpu_ns = timeline_cpu_time(line, from_ns, to_ns, task),
		.unsampled_ns = PMC_TIME_UNKNOWN,
		.unfinished = whole->quality.unfinished,
		.ranged = true };
	memcpy(q->gaps, whole->quality.gaps, sizeof(q->gaps));
	select_samples(&s);
	functions_count_unnamed(part);
	for (size_t i = 0; i < line->nmarks; i++)
		select_mark(&s, &line->marks[i]);
	q->cpu_wall_ns = q->wall_ns;
	return 0;
}

void
profile_selection_free(struct profile *part)
{
	free(part->events);
	free(part->entries);
}
