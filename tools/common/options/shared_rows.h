/*
 * Options that every front end spells alike. They need a parser whose `values'
 * begin with a struct run_request.
 */
#ifndef TOOLS_OPTIONS_SHARED_ROWS_H
#define TOOLS_OPTIONS_SHARED_ROWS_H

#include "common/options/parser.h"
#include "common/request/requests.h"

/* For a row's `modes'. */
enum {
	MODE_ONE_RUN = 1 << 0,
	MODE_REPEATED = 1 << 1,
	MODE_READ = 1 << 2,
	MODES_LIVE = MODE_ONE_RUN | MODE_REPEATED,
	MODES_NOT_REPEATED = MODE_ONE_RUN | MODE_READ
};

/* For a row's `needs'. Each front end has the words to refuse them with. */
enum {
	NEEDS_COUNTING = 1 << 0,
	NEEDS_SAMPLING = 1 << 1,
	NEEDS_TRACING = 1 << 2,
	NEEDS_RECORDS = 1 << 3, /* sampled, traced or read from a log */
	NEEDS_LOG = 1 << 4,
	NEEDS_PROCESS_TARGET = 1 << 5,
	NEEDS_PROCESS_EVENT = 1 << 6,
	NEEDS_NO_CGROUP = 1 << 7,
	NEEDS_REPORT = 1 << 8,     /* or the plain dump */
	NEEDS_PROFILE = 1 << 9,    /* a report other than the dump or packets */
	NEEDS_FIRST_FREE = 1 << 10 /* a front end's own start here */
};

/* The `type' and `field' of a row that fills a member of the request. */
#define REQUEST_FIELD(kind, member) \
	.type = OPTION_##kind, .field = offsetof(struct run_request, member)

extern const struct option_row start_rows[];     /* --delay, --paused */
extern const struct option_row verbosity_rows[]; /* -q, -v */
extern const struct option_row count_rows[];  /* --per-thread, --prometheus */
extern const struct option_row repeat_rows[]; /* --warmup, --threshold */
extern const struct option_row record_rows[]; /* --unwind to --snapshot */
extern const struct option_row frame_rows[];  /* --inline, --lines */

/* clang-format off */
/* Single rows, which each front end places among its own. */
#define TOPDOWN_ROW \
	{ 0, "topdown", NULL, "count where the pipeline's slots went", \
	    REQUEST_FIELD(FLAG, count.topdown), .modes = MODE_ONE_RUN }
#define COUNTERS_ROW \
	{ 0, "counters", "N", "use at most N counters at a time", \
	    REQUEST_FIELD(NUMBER, count.counter_limit), \
	    .least = 1, .most = INT32_MAX, .needs = NEEDS_COUNTING }
#define TRACE_ROW(setter) \
	{ 0, "trace", "TRACER", "record a hardware trace, such as intel_pt", \
	    .flags = OPTION_REPEATS, .set = (setter), .modes = MODE_ONE_RUN, \
	    .needs = NEEDS_PROCESS_TARGET, \
	    .choices = "intel_pt intel_bts arm_spe cs_etm" }
#define REPEAT_ROW(letter) \
	{ letter, "repeat", "N", "mean, spread and outliers of N runs", \
	    REQUEST_FIELD(NUMBER, repeat.runs), .least = 1, .most = RUNS_MAX, \
	    .modes = MODES_LIVE }
#define WARMUP_ROW \
	{ 0, "warmup", "N", "runs to discard first (1)", \
	    REQUEST_FIELD(NUMBER, repeat.warmups), .most = RUNS_MAX }
#define BASELINE_ROW \
	{ 0, "baseline", "LOG", "show in it what grew and shrank since LOG", \
	    REQUEST_FIELD(TEXT, report.baseline), .needs = NEEDS_REPORT, \
	    .completion = COMPLETE_FILE }
/* clang-format on */

enum { RUNS_MAX = 100000, DEPTH_MAX = 65536 };

/* Setters, for rows whose place in the help differs. */
int option_set_time_range(
    struct option_parser *parser, const struct option_use *use, char *argument);
int option_add_report(
    struct option_parser *parser, const struct option_use *use, char *argument);

#endif
