/* The processes, threads, states, waits and marks of a Perfetto trace. */
#ifndef ANALYSIS_FORMAT_PERFETTO_TRACKS_H
#define ANALYSIS_FORMAT_PERFETTO_TRACKS_H

#include "analysis/format/perfetto_packet.h"

enum { TRACK_SEQUENCE = 1 };

/* Perfetto's samples have no weight, without which a wait means nothing. */
static inline bool
perfetto_draws_slices(const struct series *series)
{
	return (series->event->flags & PMC_DECLARED_OFF_CPU) != 0;
}

void perfetto_emit_tracks(struct perfetto_writer *w);

#endif
