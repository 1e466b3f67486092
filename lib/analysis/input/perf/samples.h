/* From the kernel's sample records to ours. */
#ifndef ANALYSIS_INPUT_PERF_SAMPLES_H
#define ANALYSIS_INPUT_PERF_SAMPLES_H

#include "analysis/input/perf/emit.h"

/* Where a counter stood when it was last read in a sample. */
struct last_reading {
	uint64_t id, value;
	int32_t tid;
};

/* A zeroed struct is empty. */
struct samples {
	struct last_reading *readings;
	size_t nreadings, capacity;
	struct table reading_index;
	uint64_t excess; /* samples left out, as `readings' was full */
	uint64_t chain[PERF_RECORD_SIZE_MAX / sizeof(uint64_t) + 1];
	uint64_t regs[64];
	struct pmc_branch branches[PERF_BRANCHES_MAX];
};

/* `event' is the result of attrs_event_of(). */
int samples_convert(struct samples *samples, struct emitter *emitter,
    const struct perf_record *raw, const struct perf_decoded *decoded,
    uint32_t event);
void samples_warn_of_limits(struct samples *samples);
void samples_free(struct samples *samples);

#endif
