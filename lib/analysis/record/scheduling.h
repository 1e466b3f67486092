/*
 * Prepares what a log keeps of scheduling: switches with their futexes, and
 * wakeups. The tracepoints' samples that these are made of go no further.
 */
#ifndef ANALYSIS_RECORD_SCHEDULING_H
#define ANALYSIS_RECORD_SCHEDULING_H

#include <libpmc/record.h>

struct scheduling;

/*
 * Events from `first' up were added for this stage, or for their stacks at each
 * switch; those samples are passed on, as are all other records. If one of them
 * watches every CPU for the wakeups that no recorded thread makes, it is
 * `other_wakeups'; otherwise that is PMC_RECORD_NO_EVENT.
 */
struct scheduling *scheduling_create(
    uint32_t first, uint32_t other_wakeups, pmc_record_fn *next, void *arg);
/* A pmc_record_fn whose argument is the stage. */
int scheduling_add(void *stage, const struct pmc_record *record);
/*
 * Says whether the thread of a NAME record is blocked or not as sampling
 * starts. Its switches must already be reported.
 */
int scheduling_add_existing(
    struct scheduling *stage, const struct pmc_record *name);
void scheduling_free(struct scheduling *stage);

#endif
