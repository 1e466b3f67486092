/* The START, EVENT, TRACER and NAME records in force, kept for a new log. */
#ifndef ANALYSIS_RECORD_LOG_PREAMBLE_H
#define ANALYSIS_RECORD_LOG_PREAMBLE_H

#include "analysis/util/record_list.h"
#include "base/table.h"

/* A zeroed struct is empty. */
struct log_preamble {
	struct record_list declarations;
	struct pmc_record **names;
	size_t nnames, name_capacity;
	struct table name_by_tid;
};

int log_preamble_apply(
    struct log_preamble *preamble, const struct pmc_record *record);
int log_preamble_replay(
    const struct log_preamble *preamble, pmc_record_fn *next, void *arg);
/* Drops the names of threads that are gone, though no EXIT said so. */
void log_preamble_prune(struct log_preamble *preamble);
void log_preamble_free(struct log_preamble *preamble);

#endif
