/*
 * The times, entries and weights of one task's samples, in about a quarter of
 * the memory that a list of them takes.
 */
#ifndef ANALYSIS_PROFILE_SAMPLE_TRACK_H
#define ANALYSIS_PROFILE_SAMPLE_TRACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct track_sample {
	uint64_t time_ns, weight;
	uint32_t entry;
};

/* A zeroed struct is empty. Its owner frees `bytes'. */
struct sample_track {
	uint8_t *bytes;
	size_t size, capacity, count;
	uint64_t earliest_ns, last_ns, last_weight;
	bool unsorted;
};

/* False if out of memory. */
bool sample_track_add(struct sample_track *track, struct track_sample sample);
/* Stores track->count samples, by time, which counts from `zero_ns'. */
void sample_track_unpack(const struct sample_track *track, uint64_t zero_ns,
    struct track_sample *samples);

#endif
