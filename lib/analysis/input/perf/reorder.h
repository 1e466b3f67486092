/*
 * A queue of records, earliest first; equal times keep their order.
 * They come in long sorted runs, a ring at a time, so only the runs are sorted.
 */
#ifndef ANALYSIS_INPUT_PERF_REORDER_H
#define ANALYSIS_INPUT_PERF_REORDER_H

#include <stdbool.h>

#include "analysis/input/perf/block.h"

struct queued_record {
	uint64_t time_ns;
	uint64_t offset; /* in the input; or that of the COMPRESSED around it */
	struct input_block
	    *block; /* NULL if it is to be read again, from `offset' */
	uint32_t start, size;
};

/* A zeroed struct is empty. */
struct reorder_queue {
	size_t count;
	struct queue_link *links; /* counted from 1, so that 0 is none */
	size_t nlinks, link_capacity;
	uint32_t spare, newest;
	struct queue_run *runs; /* a heap */
	size_t nruns, run_capacity;
	uint64_t serial;
};

/* Holds the record's block. False if out of memory. */
bool reorder_push(
    struct reorder_queue *queue, const struct queued_record *record);
/* False if none is due by then. The caller releases the record's block. */
bool reorder_pop(
    struct reorder_queue *queue, uint64_t by_ns, struct queued_record *record);
void reorder_free(struct reorder_queue *queue);

#endif
