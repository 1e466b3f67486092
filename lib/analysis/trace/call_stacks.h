/*
 * From the instructions that each thread ran, in order, to samples that count
 * instructions and calls by stack. It knows nothing of a trace's format.
 */
#ifndef ANALYSIS_TRACE_CALL_STACKS_H
#define ANALYSIS_TRACE_CALL_STACKS_H

#include <libpmc/record.h>
#include <stdbool.h>

enum flow_kind {
	FLOW_PLAIN, /* also jumps */
	FLOW_CALL,
	FLOW_SYSTEM_CALL,
	FLOW_RETURN
};

struct flow;
struct flow_thread;

/* Functions that return int fail only for lack of memory, or if next() does. */
struct flow *flow_create(pmc_record_fn *next, void *arg);
void flow_free(struct flow *flow);
/* Sends the counts so far, as samples. Call it before the maps change. */
int flow_flush(struct flow *flow, uint64_t time_ns);
/* Whether so many counts wait that it is time to flush. */
bool flow_is_full(const struct flow *flow);
/* Follows FORK, EXEC and EXIT. */
int flow_apply(struct flow *flow, const struct pmc_record *record);
/* After a gap no stack can be trusted, since any thread may have run in it. */
void flow_forget_stacks(struct flow *flow);

/* The thread lives as long as the flow. NULL on failure. */
struct flow_thread *flow_thread(struct flow *flow, int32_t pid, int32_t tid);
int flow_run(struct flow *flow, struct flow_thread *thread, uint64_t address,
    uint64_t size, enum flow_kind kind);
/* An interrupt comes before the instruction at `address'. */
int flow_interrupt(struct flow *flow, struct flow_thread *thread,
    uint64_t address, bool traced);
/* The last instruction led to code that is not traced. */
void flow_leave(struct flow_thread *thread);
/* Tracing goes on at `address'. */
int flow_enter(struct flow *flow, struct flow_thread *thread, uint64_t address);

#endif
