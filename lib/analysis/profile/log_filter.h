/*
 * Makes a smaller record stream of the samples that a builder keeps, with the
 * tasks, maps and names that they need.
 */
#ifndef ANALYSIS_PROFILE_LOG_FILTER_H
#define ANALYSIS_PROFILE_LOG_FILTER_H

#include "analysis/profile/builder.h"

struct log_filter;

/* `wanted' is the builder's own filter. */
struct log_filter *log_filter_create(
    const struct profile_filter *wanted, pmc_record_fn *next, void *arg);
/* Takes each record that is no sample, after the builder. */
int log_filter_add_record(struct log_filter *filter, struct builder *builder,
    const struct pmc_record *record);
int log_filter_add_sample(
    struct log_filter *filter, const struct builder_sample *sample);
/*
 * Ends the stream with the profile's notices, and with `summary', a notice of
 * what was left out. The builder must still exist.
 */
int log_filter_finish(struct log_filter *filter, const struct profile *profile,
    const char *summary);
void log_filter_free(struct log_filter *filter);

#endif
