/*
 * Turns context switches into samples whose weight is the time that a thread
 * spent off the CPU, blocked or preempted. Each such interval is called a wait.
 */
#ifndef ANALYSIS_RECORD_OFF_CPU_H
#define ANALYSIS_RECORD_OFF_CPU_H

#include <libpmc/record.h>

struct off_cpu;

/*
 * Waits are delivered as event `event'. The stream's samples of events from
 * `event' up are taken to be the stacks of threads that are leaving the CPU;
 * where there are none, a wait has no stack. Those samples and their
 * declarations go no further; other records are passed on. A wait comes just
 * before the SWITCH that ends it.
 */
struct off_cpu *off_cpu_create(uint32_t event, pmc_record_fn *next, void *arg);
/* A pmc_record_fn whose argument is the stage. */
int off_cpu_add(void *stage, const struct pmc_record *record);
/*
 * Begins a wait, with no stack, for the thread of a NAME record that describes
 * it as sampling starts. Its switches must already be reported.
 */
int off_cpu_add_existing(struct off_cpu *stage, const struct pmc_record *name);
/* Says when sampling began, which is after the threads were described. */
void off_cpu_begin(struct off_cpu *stage, uint64_t time_ns);
/*
 * Gives the threads' CPU time so far, read before the records up to `time_ns'
 * are added. From these readings, waits lose the part that is CPU time too.
 */
void off_cpu_set_clock(
    struct off_cpu *stage, uint64_t time_ns, uint64_t clock_ns);
/*
 * Ends the waits that are still going on, as sampling has stopped `length_ns'
 * after it began. Their samples get the time `time_ns'.
 */
int off_cpu_end(struct off_cpu *stage, uint64_t length_ns, uint64_t time_ns);
void off_cpu_free(struct off_cpu *stage);

#endif
