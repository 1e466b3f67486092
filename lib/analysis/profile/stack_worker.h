/*
 * Counts stacks in batches, on a second core once there are enough. Counting
 * mostly waits for memory, for about as long as reading a log takes.
 */
#ifndef ANALYSIS_PROFILE_STACK_WORKER_H
#define ANALYSIS_PROFILE_STACK_WORKER_H

#include "analysis/profile/stacks.h"

struct clerk;

/* NULL if out of memory. */
struct clerk *clerk_create(bool keep_order);
/*
 * Like stacks_count(), for one sample. A failure may show only in a later call,
 * and sticks.
 */
bool clerk_count(struct clerk *clerk, const struct stack_sample *sample,
    const uint32_t *locations);
/*
 * Waits until all is counted. The stacks are the caller's until the clerk's
 * next call. NULL if memory ran out.
 */
struct stacks *clerk_settle(struct clerk *clerk);
/* Takes NULL. */
void clerk_free(struct clerk *clerk);

#endif
