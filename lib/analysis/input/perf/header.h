/* The header of a perf.data, and the sections around its records. */
#ifndef ANALYSIS_INPUT_PERF_HEADER_H
#define ANALYSIS_INPUT_PERF_HEADER_H

#include "analysis/input/perf/features.h"
#include "analysis/input/source.h"

struct layout {
	bool piped; /* the records follow, to be had from source_read() */
	uint64_t data_start, data_end;
	bool cut;    /* something is missing from the end */
	bool killed; /* the header was never completed */
};

/* Reads everything but the records. */
int layout_read(
    struct layout *layout, struct source *source, struct about *about);

#endif
