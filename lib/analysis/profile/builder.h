/* From a record stream, live or read, to a profile. */
#ifndef ANALYSIS_BUILDER_H
#define ANALYSIS_BUILDER_H

#include "analysis/machine/machine.h"
#include "analysis/profile/filter.h"
#include "analysis/profile/profile.h"

struct builder_options {
	struct machine_options machine;
	struct profile_filter filter;
	bool keep_order;
	bool keep_time; /* the profile gets a timeline */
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
/* Forgets the samples, but not the processes or their names. */
void builder_clear(struct builder *builder);
void builder_free(struct builder *builder);

#endif
