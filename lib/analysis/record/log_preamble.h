/* The START, EVENT, TRACER and NAME records in force, kept for a new log. */
#ifndef ANALYSIS_RECORD_LOG_PREAMBLE_H
#define ANALYSIS_RECORD_LOG_PREAMBLE_H

#include "analysis/util/record_list.h"
#include "base/table.h"

/* A zeroed struct is an empty context. */
struct context {
	struct record_list declarations;
	struct pmc_record **names;
	size_t nnames, name_capacity;
	struct table name_by_tid;
};

int context_apply(struct context *context, const struct pmc_record *record);
int context_replay(
    const struct context *context, pmc_record_fn *next, void *arg);
/* Drops the names of threads that are gone, though no EXIT said so. */
void context_prune(struct context *context);
void context_free(struct context *context);

#endif
