/*
 * From a record stream to a timeline. A call that returns false or PROFILE_NONE
 * is out of memory.
 */
#ifndef ANALYSIS_PROFILE_TIMELINE_BUILDER_H
#define ANALYSIS_PROFILE_TIMELINE_BUILDER_H

#include "analysis/profile/duration.h"
#include "analysis/profile/filter.h"
#include "analysis/profile/task_states.h"
#include "base/strings.h"
#include "base/task_table.h"

struct timeline_builder {
	const struct duration_tracker *duration;
	const struct filter *filter;

	/* Until it is finished, its times count from `origin_ns' of 0. */
	struct timeline timeline;
	size_t sample_capacity, task_capacity, mark_capacity;
	struct task_states states;
	struct task_table by_tid; /* of the current recording */
	struct string_set names;
	const char *clock; /* the event whose samples measure CPU time */

	size_t recordings, first_task;
	uint64_t origin_ns;              /* when the current recording began */
	uint64_t earliest_ns, latest_ns; /* of all recordings */
	bool undated; /* one has no wall clock, so they follow each other */
	bool finished;
};

/* It follows the tracker and the filter, which the caller keeps up to date. */
void timeline_init(struct timeline_builder *t,
    const struct duration_tracker *duration, const struct filter *filter);
/* Call this before the tracker and the filter take the START of another. */
bool timeline_end_recording(struct timeline_builder *t);
/* Takes each record but samples and wakeups, after the tracker has. */
bool timeline_add(struct timeline_builder *t, const struct pmc_record *record);
/* Takes a sample that the profile has counted. `sample' lacks time and task. */
bool timeline_add_sample(struct timeline_builder *t,
    const struct pmc_record *record, const struct profile_event *event,
    struct timeline_sample sample, uint32_t leaf);
/* `leaf' is the waker's stack, or PROFILE_NONE. */
bool timeline_add_wakeup(
    struct timeline_builder *t, const struct pmc_record *record, uint32_t leaf);
/* Takes the stack of a record's thread, which is about to leave its CPU. */
bool timeline_add_leaving(
    struct timeline_builder *t, const struct pmc_record *record, uint32_t leaf);

/* A record's time, as the timeline has it until it is finished. */
uint64_t timeline_time(const struct timeline_builder *t, uint64_t time_ns);
/* The task of a record's thread, which is added if it is new. */
uint32_t timeline_task_of(
    struct timeline_builder *t, const struct pmc_record *record);
/* Copies the name, and cuts the mark to the filter's range. */
bool timeline_add_mark(struct timeline_builder *t, struct timeline_mark mark);

/* Gives the profile its timeline. No more can be added. */
bool timeline_finish(struct timeline_builder *t, struct profile *profile);
void timeline_free(struct timeline_builder *t);

#endif
