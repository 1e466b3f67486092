/*
 * Holds samples in a temporary file until the profile is complete. A function's
 * name may be logged any time after its samples, so none can be shown sooner.
 */
#ifndef ANALYSIS_PROFILE_SAMPLE_SPOOL_H
#define ANALYSIS_PROFILE_SAMPLE_SPOOL_H

#include "analysis/profile/builder.h"
#include "analysis/tracepoint/format.h"

/* Indexes are the profile's. */
struct spooled_sample {
	uint64_t time_ns; /* since its recording's start, or PMC_TIME_UNKNOWN */
	uint64_t weight;
	const struct tracepoint_format *format; /* of `raw'; or NULL */
	uint32_t event, thread;
	uint32_t recording; /* from 0 */
	int32_t cpu;
	uint32_t raw_size : 31, has_details : 1;
	uint16_t depth;
	uint16_t shared; /* outer locations that the sample before has too */
	const uint32_t *locations; /* outermost first */
	/* Only its raw data is set; and, with `has_details', those. */
	struct pmc_record_sample fields;
};

struct sample_spool;

struct sample_spool *sample_spool_create(void);
/* Takes the records that are no samples. */
int sample_spool_follow(
    struct sample_spool *spool, const struct pmc_record *record);
int sample_spool_add(
    struct sample_spool *spool, const struct builder_sample *from);
/* Ends the adding. */
int sample_spool_rewind(struct sample_spool *spool);
/* Returns 1 with a sample that lasts until the next call, 0 or -1. */
int sample_spool_next(
    struct sample_spool *spool, const struct spooled_sample **sample);
/* How many recordings the samples are from. */
uint32_t sample_spool_recordings(const struct sample_spool *spool);
void sample_spool_free(struct sample_spool *spool);

#endif
