/*
 * From the instructions that each thread ran, in order, to samples that count
 * instructions and calls by stack. It knows nothing of a trace's format.
 */
#ifndef ANALYSIS_TRACE_CALL_STACKS_H
#define ANALYSIS_TRACE_CALL_STACKS_H

#include <libpmc/record.h>
#include <stdbool.h>

enum insn_kind {
	INSN_PLAIN, /* also jumps */
	INSN_CALL,
	INSN_SYSTEM_CALL,
	INSN_RETURN
};

struct call_stacks;
struct traced_thread;

/* Functions that return int fail only for lack of memory, or if next() does. */
struct call_stacks *call_stacks_create(pmc_record_fn *next, void *arg);
void call_stacks_free(struct call_stacks *cs);
/* Sends the counts so far, as samples. Call it before the maps change. */
int call_stacks_flush(struct call_stacks *cs, uint64_t time_ns);
/* Whether so many counts wait that it is time to flush. */
bool call_stacks_is_full(const struct call_stacks *cs);
/* Follows FORK, EXEC and EXIT. */
int call_stacks_apply(struct call_stacks *cs, const struct pmc_record *record);
/* After a gap no stack can be trusted, since any thread may have run in it. */
void call_stacks_forget(struct call_stacks *cs);

/* The thread lives as long as `cs'. NULL on failure. */
struct traced_thread *call_stacks_thread(
    struct call_stacks *cs, int32_t pid, int32_t tid);
int call_stacks_run(struct call_stacks *cs, struct traced_thread *thread,
    uint64_t address, uint64_t size, enum insn_kind kind);
/* An interrupt comes before the instruction at `address'. */
int call_stacks_interrupt(struct call_stacks *cs, struct traced_thread *thread,
    uint64_t address, bool traced);
/* The last instruction led to code that is not traced. */
void call_stacks_leave(struct traced_thread *thread);
/* Tracing goes on at `address'. */
int call_stacks_enter(
    struct call_stacks *cs, struct traced_thread *thread, uint64_t address);

#endif
