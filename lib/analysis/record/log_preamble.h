/* The START, EVENT, TRACER and NAME records in force, kept for a new log. */
#ifndef ANALYSIS_RECORD_LOG_PREAMBLE_H
#define ANALYSIS_RECORD_LOG_PREAMBLE_H

#include "analysis/util/record_list.h"
#include "base/task_table.h"

struct log_preamble {
	struct record_list declarations;
	struct task_table names;
};

void log_preamble_init(struct log_preamble *preamble);
int log_preamble_apply(
    struct log_preamble *preamble, const struct pmc_record *record);
int log_preamble_replay(
    const struct log_preamble *preamble, pmc_record_fn *next, void *arg);
/* Drops the names of threads that are gone, though no EXIT said so. */
void log_preamble_prune(struct log_preamble *preamble);
/* Leaves it empty, and fit to be used again. */
void log_preamble_free(struct log_preamble *preamble);

#endif
