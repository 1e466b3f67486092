/*
 * Hardware traces, as TRACER and AUX records carry them. Intel PT is decoded,
 * where the build has libipt.
 */
#ifndef ANALYSIS_TRACE_H
#define ANALYSIS_TRACE_H

#include <libpmc/record.h>
#include <stdio.h>

#include "analysis/machine/machine.h"

/*
 * A stage that passes records on, and turns AUX data into two events flagged
 * PMC_DECLARED_TRACE. Their samples' weights are the exact numbers of
 * instructions run in, and of calls made to, the top of each stack. Whatever
 * cannot be decoded is a PMC_LOSS_TRACE; a tracer that this build cannot
 * decode is a NOTICE. It costs next to nothing until a TRACER record appears,
 * which must come before the maps; from then on it holds every record until the
 * recording ends. The options' strings must last as long as it does.
 */
struct trace_decoder;

struct trace_decoder *trace_decoder_create(
    const struct machine_options *options, pmc_record_fn *next, void *arg);
/* A pmc_record_fn. */
int trace_decoder_record(void *decoder, const struct pmc_record *record);
/* Decodes what is still held. Call it after the last record. */
int trace_decoder_finish(struct trace_decoder *decoder);
void trace_decoder_free(struct trace_decoder *decoder);

/* Prints each packet on a line, stream by stream, when a recording ends. */
struct trace_dump;

struct trace_dump *trace_dump_create(FILE *out);
/* A pmc_record_fn. */
int trace_dump_record(void *dump, const struct pmc_record *record);
/* Prints the totals by packet. Fails if the input held no trace. */
int trace_dump_finish(struct trace_dump *dump);
void trace_dump_free(struct trace_dump *dump);

#endif
