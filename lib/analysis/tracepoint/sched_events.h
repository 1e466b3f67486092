/*
 * Reads the scheduler's and futex(2)'s tracepoints, live or from a recording,
 * as SWITCH and WAKEUP records.
 */
#ifndef ANALYSIS_TRACEPOINT_SCHED_EVENTS_H
#define ANALYSIS_TRACEPOINT_SCHED_EVENTS_H

#include <libpmc/record.h>
#include <stdbool.h>

/* A tracepoint filter that leaves out what happens in interrupts. */
#define FILTER_NOT_IN_INTERRUPT "!(common_flags & 0x58)"

/* What one record says of scheduling. */
struct sched_result {
	/* It is a sample with the stack of a thread about to leave its CPU. */
	bool leaving;
	/* A SWITCH comes back with its futex. A WAKEUP points into the sample.
	 */
	struct pmc_record records[2];
	size_t count;
};

struct sched_events;

/* NULL if out of memory. */
struct sched_events *sched_events_create(void);
/* Takes each record, in order. Fails only for lack of memory. */
int sched_events_apply(struct sched_events *s, const struct pmc_record *record,
    struct sched_result *result);
/* Whether a living thread has been named, forked or switched. */
bool sched_events_knows(const struct sched_events *s, int32_t tid);
void sched_events_free(struct sched_events *s);

/* Cuts a sample or a wakeup to its frames in the kernel. */
void sample_drop_user_stack(struct pmc_record_sample *sample);

#endif
