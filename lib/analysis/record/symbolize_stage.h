/*
 * The stage between a sampler and a log that makes the log self-contained. It
 * unwinds stack copies, completes MAP records with build id, bias and object
 * number, and sends a SYMBOL record for each function that a sample touches.
 * While another thread reads a file's symbols, records are held back, so that
 * samples are passed on together with their names, if not always after them.
 * Every record that it is given is passed on. One thread at a time.
 */
#ifndef ANALYSIS_RECORD_SYMBOLIZE_STAGE_H
#define ANALYSIS_RECORD_SYMBOLIZE_STAGE_H

#include "analysis/machine/machine.h"

struct symbolize_stage;

/* The options' `live' is implied. NULL if out of memory. */
struct symbolize_stage *symbolize_stage_create(
    const struct machine_options *options, pmc_record_fn *next, void *arg);
/* A pmc_record_fn whose argument is the stage. Fails if next() does. */
int symbolize_stage_add(void *stage, const struct pmc_record *record);
/*
 * Call at least once a second, with the monotonic time. Sends the JIT names
 * that came late, and frees what is no longer needed. Waits only for symbols
 * that have been a second in coming.
 */
int symbolize_stage_tick(struct symbolize_stage *stage, uint64_t now_ns);
/* Waits for all names and holds nothing back: call before END. */
int symbolize_stage_flush(struct symbolize_stage *stage);
/*
 * For a new log: sends again the START, EVENT, TRACER, NAME and MAP records
 * that are still in force, and forgets which symbols were sent.
 */
int symbolize_stage_restart(struct symbolize_stage *stage);
void symbolize_stage_free(struct symbolize_stage *stage);

#endif
