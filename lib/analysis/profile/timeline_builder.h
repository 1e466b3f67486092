/*
 * From a record stream to a timeline. A call that returns false or PROFILE_NONE
 * is out of memory.
 */
#ifndef ANALYSIS_PROFILE_TIMELINE_BUILDER_H
#define ANALYSIS_PROFILE_TIMELINE_BUILDER_H

#include "analysis/profile/duration.h"
#include "analysis/profile/filter.h"
#include "analysis/profile/regions.h"
#include "analysis/profile/task_states.h"
#include "base/strings.h"
#include "base/task_table.h"

struct timeline_builder {
	const struct duration_tracker *duration;
	const struct filter *filter;
	const struct regions *regions;

	/* Until it is finished, its times count from `origin_ns' of 0. */
	struct timeline timeline;
	size_t sample_capacity, task_capacity, mark_capacity;
	struct task_states states;
	struct task_table by_tid; /* of the current recording */
	struct string_set names;
	const char ***argvs; /* which tasks share */
	size_t nargvs, argv_capacity;
	const char *clock; /* the event whose samples measure CPU time */

	size_t recordings, first_task;
	uint64_t origin_ns;              /* when the current recording began */
	uint64_t earliest_ns, latest_ns; /* of all recordings */
	bool undated; /* one has no wall clock, so they follow each other */
	/* The current recording's CPUs, and those on which it saw a switch. */
	uint32_t ncpus;
	cpu_set_t switched_cpus;
	bool follows_cpus, missed_cpus;
	bool tracks_only; /* as in builder_options */
	bool finished;
};

/* It follows these three, which the caller keeps up to date. */
void timeline_init(struct timeline_builder *t,
    const struct duration_tracker *duration, const struct filter *filter,
    const struct regions *regions);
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
/* A region_visit_fn whose argument is the builder. */
bool timeline_add_region(void *builder, const struct region_visit *visit);

/* Gives the profile, which is otherwise whole, its timeline. No more can be
 * added. */
bool timeline_finish(struct timeline_builder *t, struct profile *profile);
void timeline_free(struct timeline_builder *t);

#endif
