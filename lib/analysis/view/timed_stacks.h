/* A timeline's items task by task, with their stacks by name. */
#ifndef ANALYSIS_VIEW_TIMED_STACKS_H
#define ANALYSIS_VIEW_TIMED_STACKS_H

#include "analysis/profile/timeline.h"
#include "analysis/view/named_stacks.h"
#include "analysis/view/report.h"

/*
 * Indexes into one of the timeline's arrays, sorted by task, and where each
 * task's begin. The task `ntasks' has those that belong to none.
 */
struct task_items {
	struct sort_key *keys;
	size_t *first;
};

struct key_span {
	const struct sort_key *keys;
	size_t count;
};

struct timed_stacks {
	const struct report *report;
	const struct timeline *timeline;
	struct named_stacks names; /* only its labels and nodes are of use */
	uint32_t *node_of;         /* for each node of the profile */
	char **text_of;            /* by named node, once asked for */
	/* The first series with samples, waits last; or PROFILE_NONE. */
	uint32_t main_series;
	size_t nsampled; /* series that have samples */

	struct task_items samples; /* by series, which is the rank; then time */
	struct task_items intervals, marks;
	struct task_items wakeups; /* the intervals that each task ended */
};

/* Needs timed_stacks_free() either way. */
int timed_stacks_prepare(struct timed_stacks *t, const struct report *report);
void timed_stacks_free(struct timed_stacks *t);

static inline struct key_span
items_of_task(const struct task_items *items, size_t task)
{
	return (struct key_span) { items->keys + items->first[task],
		items->first[task + 1] - items->first[task] };
}

/* Takes the samples of the next series off the front of a task's. */
struct key_span samples_take_series(struct key_span *rest);

/* The named node of a stack of the profile. PROFILE_NONE gives itself. */
static inline uint32_t
timed_node(const struct timed_stacks *t, uint32_t leaf)
{
	return leaf != PROFILE_NONE ? t->node_of[leaf] : PROFILE_NONE;
}

static inline uint32_t
timed_sample_node(
    const struct timed_stacks *t, const struct timeline_sample *sample)
{
	return timed_node(t, t->report->profile->entries[sample->entry].leaf);
}

/* A named node's stack as "leaf < caller < ...". NULL if out of memory. */
const char *timed_stack_text(struct timed_stacks *t, uint32_t node);
/* Whether the task has anything of its own to show. */
bool timed_task_is_shown(const struct timed_stacks *t, uint32_t task);
/* The name of the first process that is shown, with no arguments. */
const char *timed_title(const struct timed_stacks *t);

struct task_text {
	char text[96];
};

/* "NAME TID". */
struct task_text task_text(const struct timeline *timeline, uint32_t task);
/* The same of the waker; "an interrupt"; or "" if that is unknown. */
struct task_text waker_text(
    const struct timeline *timeline, const struct timeline_interval *interval);
/* "lost", "throttled", "exec" and so on; but a region's own name. */
const char *mark_title(const struct timeline_mark *mark);

/* For a format's `explain', if it carries the processes' arguments. */
void explain_arguments(const struct report *report, struct writer *out);

#endif
