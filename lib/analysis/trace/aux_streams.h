/*
 * Joins AUX records into one stream for each CPU or thread. A trace may be
 * larger than memory, so each stream is kept in a temporary file.
 */
#ifndef ANALYSIS_TRACE_AUX_STREAMS_H
#define ANALYSIS_TRACE_AUX_STREAMS_H

#include <libpmc/record.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/table.h"

/* One AUX record's share of a stream. */
struct chunk {
	uint64_t position, size; /* in the stream's file */
	uint64_t offset;         /* as the record gave it */
	uint64_t time_ns;
	int32_t pid, tid; /* -1 if it is of whatever ran on the CPU */
	uint32_t flags;   /* PMC_AUX_* */
};

/* A stretch of a stream with nothing missing inside it. */
struct segment {
	uint64_t begin, end;
	bool snapshot;   /* it starts wherever the overwriting had got to */
	bool lost_after; /* trace was lost at its end */
};

struct stream {
	uint32_t event;
	int32_t cpu, tid; /* one of them is -1 */
	FILE *file;
	uint64_t size;
	struct chunk *chunks;
	size_t nchunks, chunks_capacity;
	uint64_t *cuts; /* offsets at which trace was lost */
	size_t ncuts, cuts_capacity;

	/* Once sealed. */
	uint8_t *bytes;
	struct segment *segments;
	size_t nsegments, segments_capacity;
};

/* Zeroed, it is empty. */
struct aux_streams {
	struct stream *streams;
	size_t count, capacity;
	size_t records;
	struct table by_source;
};

/* Whether an AUX record is within the limits. */
bool aux_streams_has_room(
    const struct aux_streams *aux, const struct pmc_record *record);
/* Takes an AUX record. Fails if there is no room. */
int aux_streams_add(struct aux_streams *aux, const struct pmc_record *record);
/* Maps each stream and finds its segments. Nothing may be added afterwards. */
int aux_streams_seal(struct aux_streams *aux);
void aux_streams_free(struct aux_streams *aux);

/* The chunk that holds a position, or the last. The stream has one. */
const struct chunk *stream_chunk(
    const struct stream *stream, uint64_t position);

#endif
