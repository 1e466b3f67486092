#include "analysis/view/timed_stacks.h"

#include <inttypes.h>

#include "analysis/util/failure.h"
#include "analysis/util/front_end.h"

typedef struct sort_key key_fn(const struct timed_stacks *t, uint32_t index);

static struct sort_key
sample_key(const struct timed_stacks *t, uint32_t index)
{
	const struct timeline_sample *sample = &t->timeline->samples[index];
	const uint32_t event = t->report->profile->entries[sample->entry].event;

	return (struct sort_key) { sample->task, t->report->series_of[event],
		index };
}

static struct sort_key
interval_key(const struct timed_stacks *t, uint32_t index)
{
	return (
	    struct sort_key) { t->timeline->intervals[index].task, 0, index };
}

static struct sort_key
wakeup_key(const struct timed_stacks *t, uint32_t index)
{
	return (
	    struct sort_key) { t->timeline->intervals[index].waker, 0, index };
}

static struct sort_key
mark_key(const struct timed_stacks *t, uint32_t index)
{
	return (struct sort_key) { t->timeline->marks[index].task, 0, index };
}

static bool
sort_by_task(const struct timed_stacks *t, struct task_items *items,
    size_t count, key_fn *key_of)
{
	const uint32_t ntasks = (uint32_t)t->timeline->ntasks;

	items->keys = calloc(count + 1, sizeof(*items->keys));
	items->first = calloc((size_t)ntasks + 2, sizeof(*items->first));
	if (items->keys == NULL || items->first == NULL || count > UINT32_MAX)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		struct sort_key key = key_of(t, i);

		if (key.part == PROFILE_NONE)
			key.part = ntasks;
		items->keys[i] = key;
		items->first[key.part + 1]++;
	}
	for (size_t i = 0; i <= ntasks; i++)
		items->first[i + 1] += items->first[i];
	return sort_keys(items->keys, count);
}

static void
find_main_series(struct timed_stacks *t)
{
	const struct report *report = t->report;

	t->main_series = PROFILE_NONE;
	for (uint32_t i = 0; i < report->nseries; i++) {
		if (report->series[i].samples == 0)
			continue;
		if (t->nsampled++ == 0 ||
		    (report->series[t->main_series].event->flags &
			~report->series[i].event->flags &
			PMC_DECLARED_OFF_CPU) != 0)
			t->main_series = i;
	}
}

int
timed_stacks_prepare(struct timed_stacks *t, const struct report *report)
{
	const struct timeline *line = report->profile->timeline;
	struct named_stacks_source source = { .profile = report->profile,
		.group_of = report->series_of,
		.lines = report->options.lines,
		.no_tids = true };

	*t = (struct timed_stacks) { .report = report, .timeline = line };
	t->node_of = source.node_of =
	    calloc(report->profile->nnodes + 1, sizeof(*t->node_of));
	if (t->node_of == NULL)
		return failure_no_memory();
	if (named_stacks_add(&t->names, &source) < 0)
		return -1;
	find_main_series(t);
	t->text_of = calloc(t->names.nnodes + 1, sizeof(*t->text_of));
	if (t->text_of == NULL ||
	    !sort_by_task(t, &t->samples, line->nsamples, sample_key) ||
	    !sort_by_task(t, &t->intervals, line->nintervals, interval_key) ||
	    !sort_by_task(t, &t->wakeups, line->nintervals, wakeup_key) ||
	    !sort_by_task(t, &t->marks, line->nmarks, mark_key))
		return failure_no_memory();
	return 0;
}

void
timed_stacks_free(struct timed_stacks *t)
{
	struct task_items *const all[] = { &t->samples, &t->intervals,
		&t->wakeups, &t->marks };

	for (size_t i = 0; i < nitems(all); i++) {
		free(all[i]->keys);
		free(all[i]->first);
	}
	for (size_t i = 0; t->text_of != NULL && i < t->names.nnodes; i++)
		free(t->text_of[i]);
	free(t->text_of);
	free(t->node_of);
	named_stacks_free(&t->names);
}

struct key_span
samples_take_series(struct key_span *rest)
{
	struct key_span run = { rest->keys, 0 };

	while (run.count < rest->count &&
	    run.keys[run.count].rank == run.keys[0].rank)
		run.count++;
	rest->keys += run.count;
	rest->count -= run.count;
	return run;
}

const char *
timed_stack_text(struct timed_stacks *t, uint32_t node)
{
	static const char separator[] = " < ";
	const struct profile_node *nodes = t->names.nodes;
	const struct label *labels = t->names.labels.items;
	size_t size = 1;
	char *end;

	if (t->text_of[node] != NULL)
		return t->text_of[node];
	for (uint32_t at = node; at != PROFILE_NONE; at = nodes[at].caller)
		size += labels[nodes[at].location].length + strlen(separator);
	if ((end = t->text_of[node] = malloc(size)) == NULL)
		return NULL;
	for (uint32_t at = node; at != PROFILE_NONE; at = nodes[at].caller)
		end = stpcpy(stpcpy(end, at != node ? separator : ""),
		    labels[nodes[at].location].text);
	return t->text_of[node];
}

bool
timed_task_is_shown(const struct timed_stacks *t, uint32_t task)
{
	return (t->timeline->tasks[task].flags & TIMELINE_TASK_OUTSIDE) == 0 ||
	    items_of_task(&t->samples, task).count != 0;
}

const char *
timed_title(const struct timed_stacks *t)
{
	const struct timeline_task *tasks = t->timeline->tasks;

	for (uint32_t i = 0; i < t->timeline->ntasks; i++)
		if (timed_task_is_shown(t, i))
			return tasks[tasks[i].process].name;
	return "an empty recording";
}

struct task_text
task_text(const struct timeline *timeline, uint32_t task)
{
	struct task_text name;

	(void)snprintf(name.text, sizeof(name.text), "%.80s %" PRId32,
	    timeline->tasks[task].name, timeline->tasks[task].tid);
	return name;
}

struct task_text
waker_text(
    const struct timeline *timeline, const struct timeline_interval *interval)
{
	if ((interval->flags & TIMELINE_WOKEN_BY_INTERRUPT) != 0)
		return (struct task_text) { "an interrupt" };
	return interval->waker != PROFILE_NONE ?
	    task_text(timeline, interval->waker) :
	    (struct task_text) { "" };
}

const char *
mark_title(const struct timeline_mark *mark)
{
	static const char *const titles[] = { [MARK_LOST] = "lost",
		[MARK_THROTTLED] = "throttled",
		[MARK_TRACE_GAP] = "trace gap",
		[MARK_PAUSE] = "paused",
		[MARK_EXEC] = "exec",
		[MARK_REGION] = "region" };

	return mark->kind == MARK_REGION && mark->name != NULL ?
	    mark->name :
	    titles[mark->kind];
}

void
explain_arguments(const struct report *report, struct writer *out)
{
	const struct timeline *line = report->profile->timeline;
	bool any = false;

	for (size_t i = 0; i < line->ntasks; i++)
		any |= line->tasks[i].argc > 1;
	if (any && !report->options.no_args)
		put_format(out,
		    " the file holds the processes' arguments, which can be secret; %s leaves them out\n",
		    front_end->no_args);
}
