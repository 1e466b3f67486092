/* Puts what was gathered into the form that timeline.h promises. */
#ifndef ANALYSIS_PROFILE_TIMELINE_ARRANGE_H
#define ANALYSIS_PROFILE_TIMELINE_ARRANGE_H

#include "analysis/profile/task_states.h"

/*
 * Makes times count from `zero_ns', sorts, sums, and drops what belongs to
 * tasks that were filtered out. The intervals stay in the memory of `states'.
 * Without `has_clock', no sample measured CPU time.
 */
void timeline_arrange(struct timeline *line, const struct task_states *states,
    uint64_t zero_ns, bool has_clock);

#endif
