/* How events are counted, and their counts shown. */
#ifndef TOOLS_REQUEST_COUNT_REQUEST_H
#define TOOLS_REQUEST_COUNT_REQUEST_H

#include <stdbool.h>
#include <stdint.h>

enum count_format { COUNTS_TABLE, COUNTS_SUMMARY, COUNTS_JSON, COUNTS_CSV };

struct count_request {
	enum count_format format;
	bool format_named; /* by the user, who thus wants counts printed */
	bool per_thread;
	bool topdown;
	const char *prometheus; /* a node_exporter text file, or NULL */
	uint64_t interval_ns;   /* 0 for the default */
	uint32_t counter_limit; /* 0 for all that the PMU has */
	bool keep_counters;     /* pin the groups that fit */
};

#endif
