#include "common/options/shared_rows.h"

#include <string.h>

#include "analysis/util/failure.h"
#include "base/array.h"
#include "common/request/values.h"

static int
set_verbosity(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct run_request *request = parser->values;

	(void)argument;
	request->verbosity =
	    use->row.letter == 'q' ? 0 : request->verbosity + 1;
	return 0;
}

static int
add_threshold(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct repeat_request *repeat =
	    &((struct run_request *)parser->values)->repeat;
	const char *equals = strrchr(argument, '=');
	struct threshold threshold = { .event = argument };

	if (equals != NULL)
		threshold.event_length = (size_t)(equals - argument);
	if (value_percent(use->name, equals != NULL ? equals + 1 : argument,
		&threshold.percent) < 0)
		return -1;
	if (!ARRAY_RESERVE(repeat->thresholds, repeat->thresholds_capacity,
		repeat->nthresholds + 1))
		return failure_no_memory();
	repeat->thresholds[repeat->nthresholds++] = threshold;
	return 0;
}

static int
set_unwind(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	static const char *const modes[] = { [UNWIND_AUTO] = "auto",
		[UNWIND_FP] = "fp",
		[UNWIND_DWARF] = "dwarf" };
	struct run_request *request = parser->values;

	for (size_t i = 0; i < nitems(modes); i++) {
		if (strcmp(argument, modes[i]) == 0) {
			request->record.unwind = (enum unwind_mode)i;
			return 0;
		}
	}
	return failure_set(FAILURE_USAGE,
	    "illegal value \"%s\" for %s; give auto, fp or dwarf", argument,
	    use->name);
}

int
option_set_time_range(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct run_request *request = parser->values;

	(void)use;
	return value_time_range(argument, &request->report.filter);
}

int
option_add_report(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct run_request *request = parser->values;

	if (report_request_add_output(&request->report,
		report_format_named(use->row.format), argument, use->name) < 0)
		return -1;
	if (argument[0] == '\0')
		return failure_set(
		    FAILURE_USAGE, "the argument of %s is empty", use->name);
	return 0;
}

/* clang-format off */
const struct option_row start_rows[] = {
	{ 0, "delay", "SECS", "start after this long",
	    REQUEST_FIELD(DURATION, timing.delay_ns), .modes = MODES_LIVE },
	{ 0, "paused", NULL, "start at SIGUSR2; SIGUSR1 pauses again",
	    REQUEST_FIELD(FLAG, timing.paused), .modes = MODE_ONE_RUN },
	{ 0 }
};

const struct option_row verbosity_rows[] = {
	{ 'q', NULL, NULL, "say less",
	    .line_help = "say less, or more", .set = set_verbosity },
	{ 'v', NULL, NULL, "say more",
	    .flags = OPTION_SAME_LINE | OPTION_REPEATS, .set = set_verbosity },
	{ 0 }
};

const struct option_row count_rows[] = {
	{ 0, "per-thread", NULL, "each thread's counts too",
	    REQUEST_FIELD(FLAG, count.per_thread), .modes = MODES_NOT_REPEATED,
	    .needs = NEEDS_NO_CGROUP | NEEDS_PROCESS_EVENT | NEEDS_COUNTING },
	{ 0, "prometheus", "FILE", "keep a node_exporter text file current",
	    REQUEST_FIELD(TEXT, count.prometheus), .modes = MODES_NOT_REPEATED,
	    .needs = NEEDS_COUNTING, .completion = COMPLETE_FILE },
	{ 0 }
};

const struct option_row repeat_rows[] = {
	WARMUP_ROW,
	{ 0, "threshold", "[EVENT=]PERCENT",
	    "exit 1 if a count surely rose by more",
	    .flags = OPTION_REPEATS, .set = add_threshold },
	{ 0 }
};

const struct option_row record_rows[] = {
	{ 0, "unwind", "auto|fp|dwarf", "how to walk user stacks",
	    .flags = OPTION_LAST_WINS, .set = set_unwind,
	    .needs = NEEDS_SAMPLING, .choices = "auto fp dwarf" },
	{ 0, "off-cpu", NULL, "also record time spent waiting",
	    REQUEST_FIELD(FLAG, record.off_cpu),
	    .modes = MODES_NOT_REPEATED, .needs = NEEDS_SAMPLING },
	{ 0, "rotate-time", "SECS", "start a new log this often",
	    REQUEST_FIELD(DURATION, record.rotate_ns), .least = 1,
	    .needs = NEEDS_LOG },
	{ 0, "rotate-size", "BYTES", "start a new log at this size",
	    .flags = OPTION_SAME_LINE,
	    REQUEST_FIELD(SIZE, record.rotate_bytes), .needs = NEEDS_LOG },
	{ 0, "rotate-keep", "N", "keep only the newest N logs",
	    REQUEST_FIELD(NUMBER, record.rotate_keep),
	    .least = 1, .most = INT32_MAX, .needs = NEEDS_LOG },
	{ 0, "trace-size", "BYTES", "the size of each trace buffer",
	    REQUEST_FIELD(SIZE, record.trace_bytes), .needs = NEEDS_TRACING },
	{ 0, "snapshot", NULL, "keep only the end of each trace",
	    REQUEST_FIELD(FLAG, record.snapshot), .needs = NEEDS_TRACING },
	{ 0 }
};

const struct option_row frame_rows[] = {
	{ 0, "inline", NULL, "show inlined functions",
	    .line_help = "show inlined functions; show source lines",
	    REQUEST_FIELD(FLAG, report.inlines), .needs = NEEDS_REPORT },
	{ 0, "lines", NULL, "show source lines", .flags = OPTION_SAME_LINE,
	    REQUEST_FIELD(FLAG, report.lines), .needs = NEEDS_REPORT },
	{ 0, "interpreter-frames", NULL, "show Python's own C functions too",
	    REQUEST_FIELD(FLAG, report.interpreter_frames),
	    .needs = NEEDS_PROFILE },
	{ 0 }
};
/* clang-format on */
