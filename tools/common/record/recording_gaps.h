/* Checks a recording against the kernel's accounting, at each TIMES record. */
#ifndef TOOLS_RECORD_RECORDING_GAPS_H
#define TOOLS_RECORD_RECORDING_GAPS_H

#include <libpmc/sampler.h>

#include "common/accounting/find_gaps.h"
#include "common/record/recording_options.h"

struct recording_gaps {
	const struct recording_options *options;
	bool processes;                      /* are the target of some event */
	bool descendants, lacks_descendants; /* one such event does; one not */
	cpu_set_t cpus;                      /* that the others should cover */
	uint32_t clock_event; /* the first that samples processes by time */
	struct clock_samples clock;
	/* The first sampled event, if it counts occurrences in processes. */
	uint32_t first_event;
	uint64_t first_sampled, first_period; /* the weights' sum and largest */
	uint64_t lost;
	bool declared, throttled;
	uint64_t escaped_ns, cpus_ns; /* the largest so far */
};

void recording_gaps_init(
    struct recording_gaps *gaps, const struct recording_options *options);
/* Takes each of the sampler's records. */
void recording_gaps_add(
    struct recording_gaps *gaps, const struct pmc_record *record);
/* Fills in the gaps of the sampler's totals. */
void recording_gaps_find(
    struct recording_gaps *gaps, struct pmc_record_times *times);

/* Adds those that are known only once the sampler has stopped. */
void recording_gaps_finish(const struct recording_gaps *gaps,
    struct pmc_sampler *sampler, struct pmc_record_times *times);

#endif
