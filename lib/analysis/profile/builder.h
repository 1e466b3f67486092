/* From a record stream, live or read, to a profile. */
#ifndef ANALYSIS_BUILDER_H
#define ANALYSIS_BUILDER_H

#include "analysis/machine/machine.h"
#include "analysis/profile/data_profile.h"
#include "analysis/profile/filter.h"
#include "analysis/profile/profile.h"

/* A sample that the filter has kept. Indexes are those of the final profile. */
struct builder_sample {
	const struct pmc_record *record; /* unwound */
	uint64_t elapsed_ns;             /* since its recording's start */
	uint64_t weight;                 /* within the filter's range */
	uint32_t event, thread;
	const uint32_t *locations; /* outermost first */
	size_t depth;
};

typedef int builder_sample_fn(void *arg, const struct builder_sample *sample);

struct builder_options {
	struct machine_options machine;
	struct profile_filter filter;
	bool keep_order;
	enum data_by data_by; /* the profile gets `data' */
	bool keep_branches;   /* the profile gets branches and ranges */
	bool keep_time;       /* the profile gets a timeline */
	bool tracks_only;     /* whose samples are only in its tasks' tracks */
	/* Each stack is cut to its leaf, so memory grows only with the code. */
	bool leaves_only;
	builder_sample_fn *each_sample; /* may be NULL */
	void *arg;
};

struct builder;

struct builder *builder_create(const struct builder_options *options);
/*
 * A pmc_record_fn whose argument is the builder. Unwinds stack copies. Another
 * START begins another recording, which is merged with those before.
 */
int builder_add(void *builder, const struct pmc_record *record);
/*
 * Names what is new; NULL if out of memory. The profile is valid until the
 * builder's next call. With `keep_time', that may only be builder_free().
 */
const struct profile *builder_profile(struct builder *builder);
/* Whether the record that was last added lies in the filter's range of time. */
bool builder_in_range(
    const struct builder *builder, const struct pmc_record *record);
/* The machine as the records so far describe it. */
struct machine *builder_machine(struct builder *builder);
/* Forgets the samples, but not the processes or their names. */
void builder_clear(struct builder *builder);
void builder_free(struct builder *builder);

#endif
