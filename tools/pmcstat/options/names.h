/* The options' names, and the codes that getopt_long(3) gives for them. */
#ifndef PMCSTAT_NAMES_H
#define PMCSTAT_NAMES_H

#include <getopt.h>

/* A short option's code is its letter. */
enum {
	OPT_BASELINE = 128,
	OPT_CGROUP,
	OPT_COMPARE,
	OPT_COUNTERS,
	OPT_CSV,
	OPT_DELAY,
	OPT_DOCTOR,
	OPT_EVENT,
	OPT_FILTER,
	OPT_FLAMEGRAPH,
	OPT_FOLDED,
	OPT_FREQUENCY,
	OPT_HELP,
	OPT_IMPORT_EVENTS,
	OPT_INLINE,
	OPT_JSON,
	OPT_LINES,
	OPT_OFF_CPU,
	OPT_PACKETS,
	OPT_PAUSED,
	OPT_PER_THREAD,
	OPT_PPROF,
	OPT_PROCESS,
	OPT_PROMETHEUS,
	OPT_REPEAT,
	OPT_ROTATE_KEEP,
	OPT_ROTATE_SIZE,
	OPT_ROTATE_TIME,
	OPT_SNAPSHOT,
	OPT_SUMMARY,
	OPT_THREAD,
	OPT_THRESHOLD,
	OPT_TIME,
	OPT_TOPDOWN,
	OPT_TRACE,
	OPT_TRACE_SIZE,
	OPT_UNWIND,
	OPT_VERIFY,
	OPT_VERSION,
	OPT_WARMUP,
	OPT_END
};

extern const char short_options[];
extern const struct option long_options[];

struct option_name {
	char text[24];
};

/* As it is typed, dashes included. */
struct option_name option_name(int code);

#endif
