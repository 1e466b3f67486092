/* The header of a perf.data, and the sections around its records. */
#ifndef ANALYSIS_INPUT_PERF_HEADER_H
#define ANALYSIS_INPUT_PERF_HEADER_H

#include "analysis/input/byte_source.h"
#include "analysis/input/perf/features.h"

struct file_header {
	bool piped; /* the records follow, to be had from source_read() */
	uint64_t data_start, data_end;
	bool cut;    /* something is missing from the end */
	bool killed; /* the header was never completed */
};

/* Reads everything but the records. */
int file_header_read(struct file_header *file, struct input_source *source,
    struct features *features);

#endif
