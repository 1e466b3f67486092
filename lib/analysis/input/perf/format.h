/*
 * What perf adds to the kernel's records, after Linux's
 * perf.data-file-format.txt; and the limits that we read it within.
 */
#ifndef ANALYSIS_PERF_FORMAT_H
#define ANALYSIS_PERF_FORMAT_H

#include <linux/perf_event.h>

#include "base/cursor.h"

/* Newer than the kernel headers that we may be built with. */
#define FORMAT_LOST (UINT64_C(1) << 4)
#define BRANCH_HW_INDEX (UINT64_C(1) << 17)
#define BRANCH_COUNTERS (UINT64_C(1) << 19)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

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
	PERFDATA_HEADER_SIZE = 8, /* of a record */
	PERFDATA_RECORD_MAX = UINT16_MAX,

	PERFDATA_EVENTS_MAX = 16384,
	PERFDATA_IDS_MAX = 1 << 21, /* one for each event and CPU or thread */
	PERFDATA_BUILD_IDS_MAX = 1 << 18,
	PERFDATA_NAME_MAX = 4096, /* with its NUL */
	PERFDATA_SECTION_MAX = 32 << 20
};

/* One record, and a cursor over what follows its header. */
struct raw_record {
	uint32_t type;
	uint16_t misc, size;
	struct cursor body;
};

/* The body may be read only once all `size' bytes are known to be there. */
static inline struct raw_record
raw_record_at(const uint8_t *data, bool swap)
{
	struct cursor c = cursor_over(data, PERFDATA_HEADER_SIZE);
	struct raw_record raw;

	c.swap = swap;
	raw.type = cursor_u32(&c);
	raw.misc = cursor_u16(&c);
	raw.size = cursor_u16(&c);
	c.failed = raw.size < c.size;
	c.size = raw.size;
	raw.body = c;
	return raw;
}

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
