/* From perf's records of hardware traces to TRACER and AUX records. */
#ifndef ANALYSIS_INPUT_PERF_AUXTRACE_H
#define ANALYSIS_INPUT_PERF_AUXTRACE_H

#include "analysis/input/perf/emit.h"

enum { TRACER_TEXT_SIZE = 512 };

/* A zeroed struct is empty. */
struct auxtrace {
	bool described, announced, snapshot;
	uint32_t event;
	char text[TRACER_TEXT_SIZE];
};

/* Takes the body of AUXTRACE_INFO. */
void auxtrace_describe(
    struct auxtrace *trace, const struct features *features, struct cursor *c);
/*
 * Sends a TRACER of no event, which tells a decoder to follow the maps from now
 * on. In a pipe, the events have no names yet.
 */
int auxtrace_send_early_tracer(
    const struct auxtrace *trace, struct emitter *emitter);
/* The record for the aux.size bytes that trail AUXTRACE, less its pid. */
struct pmc_record auxtrace_begin(
    const struct auxtrace *trace, struct emitter *emitter, struct cursor *c);
/* Sends an AUX record, after TRACER if it is the first. */
int auxtrace_send(struct auxtrace *trace, struct emitter *emitter,
    const struct pmc_record *record);
/* Sends the gap, if any, that the kernel's AUX record reports. */
int auxtrace_convert_gap(struct auxtrace *trace, struct emitter *emitter,
    const struct perf_decoded *aux);

#endif
