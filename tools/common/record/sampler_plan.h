/* Which of the sampler's events and targets a recording's options come to. */
#ifndef TOOLS_RECORD_SAMPLER_PLAN_H
#define TOOLS_RECORD_SAMPLER_PLAN_H

#include <libpmc/sampler.h>

#include "common/record/recording_options.h"

struct plan {
	uint32_t nevents; /* without those added for --off-cpu, which follow */
	bool wait_stacks; /* --off-cpu has the privilege to take stacks */
	uint32_t other_wakeups;       /* as for scheduling_create() */
	char *no_wakers, *no_futexes; /* why, if they were wanted; or NULL */
	int *process_groups;
	size_t nprocess_groups, capacity;
};

/* Adds every event to the sampler, and attaches the system events. */
int plan_make(struct plan *plan, struct pmc_sampler *sampler,
    const struct recording_options *options);
int plan_attach(const struct plan *plan, struct pmc_sampler *sampler,
    const struct pmc_target *target);
void plan_free(struct plan *plan);

#endif
