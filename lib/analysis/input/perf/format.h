/*
 * What perf adds to the kernel's records, after Linux's
 * perf.data-file-format.txt; and the limits that we read it within.
 */
#ifndef ANALYSIS_INPUT_PERF_FORMAT_H
#define ANALYSIS_INPUT_PERF_FORMAT_H

#include "base/perf_decode.h"

enum perfdata_type {
	PERFDATA_ATTR = 64, /* the first that is perf's, not the kernel's */
	PERFDATA_TRACING_DATA = 66,
	PERFDATA_BUILD_ID = 67,
	PERFDATA_FINISHED_ROUND = 68,
	PERFDATA_AUXTRACE_INFO = 70,
	PERFDATA_AUXTRACE = 71,
	PERFDATA_EVENT_UPDATE = 78,
	PERFDATA_FEATURE = 80,
	PERFDATA_COMPRESSED = 81,
	PERFDATA_COMPRESSED2 = 83
};

enum perfdata_feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CPUID = 9,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
	FEATURE_BITS = 256
};

enum {
	PERFDATA_EVENTS_MAX = 16384,
	PERFDATA_IDS_MAX = 1 << 21, /* one for each event and CPU or thread */
	PERFDATA_TASKS_MAX = 1 << 18,
	PERFDATA_BUILD_IDS_MAX = 1 << 18,
	PERFDATA_NAME_MAX = 4096, /* with its NUL */
	PERFDATA_SECTION_MAX = 32 << 20
};

/* The next `size' bytes, as a cursor of their own. */
static inline struct cursor
cursor_part(struct cursor *c, uint64_t size)
{
	const uint8_t *data = cursor_take(c, size);

	return (struct cursor) { .base = data,
		.size = data != NULL ? size : 0,
		.failed = c->failed,
		.swap = c->swap };
}

/* A string within PERFDATA_NAME_MAX, or "" and a failure. */
static inline const char *
cursor_name(struct cursor *c)
{
	const size_t before = c->off;
	const char *text = cursor_string(c);

	c->failed |= c->off - before > PERFDATA_NAME_MAX;
	return c->failed ? "" : text;
}

#endif
