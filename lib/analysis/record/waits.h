/*
 * Turns context switches into samples whose weight is the time that a thread
 * spent off the CPU, blocked or preempted.
 */
#ifndef ANALYSIS_WAITS_H
#define ANALYSIS_WAITS_H

#include <libpmc/record.h>

struct waits;

/*
 * Waits are delivered as event `event'. The stream's samples of events from
 * `event' up are taken to be the stacks of threads that are leaving the CPU;
 * where there are none, a wait has no stack. Those samples, their declarations
 * and SWITCH records go no further; other records are passed on.
 */
struct waits *waits_create(uint32_t event, pmc_record_fn *next, void *arg);
/* A pmc_record_fn whose argument is the stage. */
int waits_add(void *waits, const struct pmc_record *record);
/*
 * Begins a wait, with no stack, for the thread of a NAME record that describes
 * it as sampling starts. Its switches must already be reported.
 */
int waits_adopt(struct waits *waits, const struct pmc_record *name);
/* Ends the waits that are still going on, as sampling has stopped. */
int waits_end(struct waits *waits, uint64_t time_ns);
void waits_free(struct waits *waits);

#endif
