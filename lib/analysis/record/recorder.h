/*
 * From a sampler's records to self-contained logs: unwinds and names them,
 * flushes them, and moves on to a new log when one is old or large enough.
 */
#ifndef ANALYSIS_RECORD_RECORDER_H
#define ANALYSIS_RECORD_RECORDER_H

#include <libpmc/record.h>
#include <stdbool.h>

struct recorder_options {
	const char *log; /* or NULL for none */
	bool compressed; /* whatever its name */
	/* With either, logs are rotated. They are checked once a second. */
	uint64_t rotate_ns, rotate_bytes;
	uint32_t rotate_keep; /* 0 keeps every log */
	/* Gets the same records as one unending log would. May be NULL. */
	pmc_record_fn *observe;
	void *observe_arg;
};

struct recorder;

struct recorder *recorder_create(const struct recorder_options *options);
/* A pmc_record_fn whose argument is the recorder. */
int recorder_add(void *recorder, const struct pmc_record *record);
/* The first flush also replaces any older log. */
int recorder_flush(struct recorder *recorder);
int recorder_finish(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

#endif
