/* Records that wait their turn, earliest first; equal times keep their order. */
#ifndef ANALYSIS_PERF_QUEUE_H
#define ANALYSIS_PERF_QUEUE_H

#include "analysis/input/perf/framer.h"

struct waiting {
	uint64_t time_ns, serial;
	uint64_t offset;     /* in the input; for a packed record, its pack's */
	struct block *block; /* NULL if it is to be read again, from `offset' */
	uint32_t start, size;
};

/* A zeroed struct is empty. */
struct queue {
	struct waiting *heap;
	size_t count, capacity;
	uint64_t serial;
};

/* Holds the record's block. False if out of memory. */
bool queue_push(struct queue *queue, struct waiting record);
/* False if none is due by then. The caller releases the record's block. */
bool queue_pop(struct queue *queue, uint64_t by_ns, struct waiting *record);
void queue_free(struct queue *queue);

#endif
