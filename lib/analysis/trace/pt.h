/* Intel PT, by libipt. In a build without it, `pt_available' is false. */
#ifndef ANALYSIS_TRACE_PT_H
#define ANALYSIS_TRACE_PT_H

#include "analysis/trace/aux_streams.h"
#include "analysis/trace/replay.h"
#include "analysis/trace/tracers.h"

extern const bool pt_available;

/* Decodes sealed streams into the replay, in time order. */
int pt_decode(const struct aux_streams *aux, const struct tracers *tracers,
    struct replay *replay);

enum { PT_PACKET_KINDS = 32 };

struct pt_totals {
	uint64_t packets[PT_PACKET_KINDS];
	uint64_t gaps;
};

/* Prints a sealed stream's packets, and adds them to the totals. */
int pt_print_packets(FILE *out, const struct tracer *tracer,
    const struct stream *stream, struct pt_totals *totals);
void pt_print_totals(FILE *out, const struct pt_totals *totals);

#endif
