/* Work whose true counts are known, done by the calling thread. */
#ifndef TOOLS_VERIFY_WORKLOADS_H
#define TOOLS_VERIFY_WORKLOADS_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* Each is named for what it gives a known number of, in user mode. */
enum workload { WORKLOAD_INSTRUCTIONS, WORKLOAD_BRANCHES, WORKLOAD_FAULTS };

/*
 * Does that many steps, each of about 0.1 to 1 ms, and returns the true count.
 * That leaves out the few instructions around each step. Returns 0 if this
 * machine cannot run the workload.
 */
uint64_t workload_run(enum workload workload, unsigned steps);
/* Does steps for `cpu_ns' of the thread's CPU time. Returns the true count. */
uint64_t workload_run_for(enum workload workload, uint64_t cpu_ns);

enum { KNOWN_CALLERS = 3 };

/* What a sample in the loop of workload_nested() must show. */
struct known_stack {
	uint64_t loop_start, loop_end;
	uint64_t callers[KNOWN_CALLERS]; /* return addresses, innermost first */
};

/* Runs a loop, three calls deep, for that much CPU time. */
void workload_nested(struct known_stack *stack, uint64_t cpu_ns);

/* Moves the thread to one CPU, and keeps it there. */
bool workload_pin(size_t cpu);

#endif
