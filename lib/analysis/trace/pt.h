/* Intel PT, by libipt. In a build without it, `pt_available' is false. */
#ifndef ANALYSIS_TRACE_PT_H
#define ANALYSIS_TRACE_PT_H

#include "analysis/trace/aux_streams.h"
#include "analysis/trace/replay.h"
#include "analysis/trace/tracers.h"

#ifdef HAVE_LIBIPT
#include <intel-pt.h>

static const bool pt_available = true;

/* The segment is not empty. */
struct pt_config pt_configure(const struct tracer *tracer,
    const struct stream *stream, const struct segment *segment);
#else
static const bool pt_available = false;
#endif

/* Plays a sealed aux's streams into the replay, in time order. */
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
