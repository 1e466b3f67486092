/* One object's histogram and call arcs, in a form that GNU gprof reads. */
#ifndef ANALYSIS_FORMAT_GMON_FILE_H
#define ANALYSIS_FORMAT_GMON_FILE_H

#include <stdbool.h>

#include "analysis/util/writer.h"

/* gprof's own unit of text, so that no bucket spans two functions. */
enum { GMON_BUCKET_BYTES = 2 };

/* gprof adds up each bucket in an int. Greater counts are clipped. */
enum { GMON_COUNT_MAX = INT32_MAX - UINT16_MAX };

/* An arc, or the bucket that starts at `to'. */
struct gmon_count {
	uint32_t series, object;
	bool arc;
	uint64_t to, from, count;
};

struct gmon_file {
	const struct gmon_count *buckets, *arcs; /* in order of address */
	size_t nbuckets, narcs;
	uint64_t text_start, text_end; /* equal if unknown */
	const char *unit;
	bool narrow_addresses; /* a 32-bit machine's */
	bool wide;
};

/*
 * Writes BSD's format. If that would clip a count or be huge, or `wide' is set,
 * writes GNU's: it holds only the ranges with samples, and adds up repeats.
 */
void gmon_write(const struct gmon_file *file, struct writer *out);

#endif
