#include "pmcstat/options/table.h"

#include "analysis/util/failure.h"
#include "common/request/values.h"
#include "pmcstat/options/top_settings.h"

#define OWN_FIELD(kind, member) \
	.type = OPTION_##kind, .field = offsetof(struct pmcstat_options, member)

struct event_request
take_event_settings(
    struct pmcstat_options *options, enum event_use use, bool system)
{
	struct event_request model = options->next;
	uint32_t applicable = system ? 0 : PMC_EVENT_DESCENDANTS;

	if (use == USE_SAMPLE)
		applicable |= PMC_EVENT_CALLCHAIN | PMC_EVENT_USER_CALLCHAIN;
	else
		model.period = model.frequency = 0;
	if (use == USE_COUNT && !system)
		applicable |= PMC_EVENT_EXIT_COUNTS | PMC_EVENT_SWITCH_COUNTS;
	model.flags &= applicable;
	model.use = use;
	model.system = system;
	options->next.filter = NULL;
	return model;
}

static int
set_event(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct pmcstat_options *options = parser->values;
	enum event_use purpose = USE_TRACE;
	struct event_request model;

	if (option_is_among(use, "-p -s"))
		purpose = USE_COUNT;
	else if (option_is_among(use, "-P -S"))
		purpose = USE_SAMPLE;
	model = take_event_settings(
	    options, purpose, option_is_among(use, "-s -S"));
	return event_list_add(&options->request.events, argument, &model);
}

static struct event_request *
next_event(const struct option_parser *parser)
{
	return &((struct pmcstat_options *)parser->values)->next;
}

static int
toggle(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	static const uint32_t flags[] = { ['d'] = PMC_EVENT_DESCENDANTS,
		['E'] = PMC_EVENT_EXIT_COUNTS,
		['W'] = PMC_EVENT_SWITCH_COUNTS,
		['N'] = PMC_EVENT_CALLCHAIN,
		['U'] = PMC_EVENT_USER_CALLCHAIN };
	struct event_request *next = next_event(parser);

	(void)argument;
	if (use->row.letter == 'C')
		next->cumulative = !next->cumulative;
	else
		next->flags ^= flags[(unsigned char)use->row.letter];
	return 0;
}

static int
set_cpus(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	options_note_replaced(
	    parser, "-c", options_given(parser, EVENT_OPTIONS), use);
	return value_cpus(use->name, argument, &next_event(parser)->cpus);
}

static int
set_rate(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct event_request *next = next_event(parser);

	options_note_replaced(parser, "-n --frequency",
	    options_given(parser, EVENT_OPTIONS), use);
	next->period = next->frequency = 0;
	if (use->row.letter == 'n')
		return value_number(
		    use->name, argument, 1, INT64_MAX, &next->period);
	return value_number(
	    use->name, argument, 1, INT32_MAX, &next->frequency);
}

static int
set_filter(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	if (next_event(parser)->filter != NULL)
		return failure_set(FAILURE_USAGE,
		    "an event takes one %s; join the conditions in it",
		    use->name);
	next_event(parser)->filter = argument;
	return 0;
}

static int
set_top_setting(
    struct option_parser *parser, const struct option_use *use, char *argument)
{
	struct run_request *request = parser->values;

	if (!report_request_has_report(&request->report))
		return failure_set(FAILURE_USAGE,
		    "%s must come after a report option, such as -T or -F",
		    use->name);
	return top_settings_parse(&request->report, argument);
}

/* clang-format off */
static const struct option_row event_rows[] = {
	{ 'p', NULL, "EVENT", "count an event in the target processes",
	    .line_help = "count it in the target processes, or on each CPU",
	    .flags = OPTION_REPEATS, .set = set_event, .modes = MODES_LIVE,
	    .needs = NEEDS_PROCESS_TARGET, .completion = COMPLETE_EVENT },
	{ 's', NULL, "EVENT", "count an event on each CPU",
	    .flags = OPTION_REPEATS | OPTION_SAME_LINE, .set = set_event,
	    .modes = MODES_LIVE, .completion = COMPLETE_EVENT },
	{ 'P', NULL, "EVENT", "sample an event in the target processes",
	    .line_help = "sample it in the target processes, or on each CPU",
	    .flags = OPTION_REPEATS, .set = set_event, .modes = MODE_ONE_RUN,
	    .needs = NEEDS_PROCESS_TARGET, .completion = COMPLETE_EVENT },
	{ 'S', NULL, "EVENT", "sample an event on each CPU",
	    .flags = OPTION_REPEATS | OPTION_SAME_LINE, .set = set_event,
	    .modes = MODE_ONE_RUN, .completion = COMPLETE_EVENT },
	TRACE_ROW(set_event),
	TOPDOWN_ROW,
	COUNTERS_ROW,
	{ 'L', .help = "list the events" },
	{ 'u', NULL, "TEXT", "describe the events whose names hold TEXT",
	    .flags = OPTION_MAY_BE_EMPTY, OWN_FIELD(TEXT, subject),
	    .completion = COMPLETE_EVENT },
	{ 0, "import-events", "DIR",
	    "learn the events of a Linux pmu-events folder",
	    OWN_FIELD(TEXT, subject), .completion = COMPLETE_DIRECTORY },
	{ 0, "doctor", .help = "what works for you here, and how to get more" },
	{ 0, "verify", NULL,
	    "with --doctor: check that this machine counts rightly",
	    OWN_FIELD(FLAG, verify) },
	{ 0 }
};

#define NEEDS_LOGGED_COUNTS (NEEDS_NO_CGROUP | NEEDS_PROCESS_TARGET | \
	NEEDS_PROCESS_EVENT | NEEDS_COUNTING)

static const struct option_row next_event_rows[] = {
	{ 'd', NULL, NULL, "include descendants",
	    .flags = OPTION_TOGGLES, .set = toggle,
	    .needs = NEEDS_PROCESS_TARGET | NEEDS_PROCESS_EVENT },
	{ 'c', NULL, "CPUS", "use these CPUs, as in 0,2,4-7",
	    .flags = OPTION_REPEATS, .set = set_cpus, .needs = NEEDS_NO_CGROUP },
	{ 'C', NULL, NULL, "print running totals, not each interval's count",
	    .flags = OPTION_TOGGLES, .set = toggle,
	    .modes = MODES_NOT_REPEATED, .needs = NEEDS_COUNTING },
	{ 'E', NULL, NULL, "log a count at each exit",
	    .line_help = "log a count at each exit, or each context switch",
	    .flags = OPTION_TOGGLES, .set = toggle,
	    .modes = MODES_NOT_REPEATED, .needs = NEEDS_LOGGED_COUNTS },
	{ 'W', NULL, NULL, "log a count at each context switch",
	    .flags = OPTION_TOGGLES | OPTION_SAME_LINE, .set = toggle,
	    .modes = MODES_NOT_REPEATED, .needs = NEEDS_LOGGED_COUNTS },
	{ 'n', NULL, "COUNT", "take a sample every COUNT events",
	    .flags = OPTION_REPEATS, .set = set_rate, .needs = NEEDS_SAMPLING },
	{ 0, "frequency", "HZ", "take HZ samples a second (about 1000)",
	    .flags = OPTION_REPEATS, .set = set_rate, .needs = NEEDS_SAMPLING },
	{ 'N', NULL, NULL, "take no call chains",
	    .flags = OPTION_TOGGLES, .set = toggle, .needs = NEEDS_SAMPLING },
	{ 'U', NULL, NULL, "no effect: kernel stacks always go on into user code",
	    .flags = OPTION_REPEATS, .set = toggle, .needs = NEEDS_SAMPLING },
	{ 0, "filter", "EXPR", "filter the next tracepoint or tracer",
	    .flags = OPTION_REPEATS, .set = set_filter },
	{ 'b', NULL, NULL, "let the groups that fit keep their counters",
	    .flags = OPTION_REPEATS, REQUEST_FIELD(FLAG, count.keep_counters) },
	{ 0 }
};

static const struct option_row target_rows[] = {
	{ 't', NULL, "PID|PATTERN", "running processes; may be repeated",
	    REQUEST_FIELD(LIST, target.processes), .modes = MODE_ONE_RUN,
	    .needs = NEEDS_NO_CGROUP | NEEDS_PROCESS_EVENT,
	    .completion = COMPLETE_PROCESS },
	{ 0, "cgroup", "PATH", "a container or service; may be repeated",
	    REQUEST_FIELD(LIST, target.cgroups), .modes = MODES_LIVE,
	    .completion = COMPLETE_CGROUP },
	{ 'l', NULL, "SECS", "stop after this long",
	    REQUEST_FIELD(DURATION, timing.limit_ns), .least = 1,
	    .modes = MODE_ONE_RUN },
	{ 0 }
};

static const struct option_row count_format_rows[] = {
	{ 0, "summary", NULL, "totals and ratios, for people",
	    .needs = NEEDS_COUNTING },
	{ 0, "json", NULL, "counts as JSON lines",
	    .line_help = "for programs", .needs = NEEDS_COUNTING },
	{ 0, "csv", NULL, "counts as CSV",
	    .flags = OPTION_SAME_LINE, .needs = NEEDS_COUNTING },
	{ 0 }
};

static const struct option_row stream_rows[] = {
	{ 'w', NULL, "SECS", "print or refresh at this interval (5)",
	    REQUEST_FIELD(DURATION, count.interval_ns), .least = 1,
	    .modes = MODES_NOT_REPEATED },
	{ 'o', NULL, "FILE", "write here, not to standard error; - is stdout",
	    REQUEST_FIELD(TEXT, output), .completion = COMPLETE_FILE },
	{ 0 }
};

static const struct option_row run_rows[] = {
	REPEAT_ROW(0),
	{ 0, "compare", NULL, "each command against the first (20 runs of each)",
	    REQUEST_FIELD(FLAG, repeat.compare), .modes = MODES_LIVE },
	{ 0 }
};

static const struct option_row log_rows[] = {
	{ 'O', NULL, "LOG", "write a log: FILE, FILE.zst, - or HOST:PORT",
	    REQUEST_FIELD(TEXT, record.log), .modes = MODE_ONE_RUN,
	    .completion = COMPLETE_FILE },
	{ 0, "runtime-support", NULL, "set up Python, Node, Java and .NET",
	    REQUEST_FIELD(FLAG, record.runtime_support),
	    .modes = MODE_ONE_RUN, .needs = NEEDS_SAMPLING },
	{ 0 }
};

#define A_REPORT .modes = MODES_NOT_REPEATED, .needs = NEEDS_RECORDS

/* A format needs a row only to have another place than the end. */
static const struct option_row report_rows[] = {
	{ 'R', NULL, "LOG", "read a pmclog or perf.data file; repeat to merge",
	    REQUEST_FIELD(LIST, logs), .completion = COMPLETE_FILE },
	{ .format = "flamegraph" },
	BASELINE_ROW,
	{ .format = "folded" },
	{ .format = "pprof" },
	{ .format = "callgraph", .line_help = "a call graph; a callgrind file" },
	{ .format = "callgrind", .flags = OPTION_SAME_LINE },
	{ 'g', NULL, NULL, "gmon files",
	    .line_help = "gmon files, wide buckets, their folder and map",
	    REQUEST_FIELD(FLAG, report.gmon), A_REPORT },
	{ 'e', NULL, NULL, "use wide gmon buckets", .flags = OPTION_IN_BRACKETS,
	    REQUEST_FIELD(FLAG, report.gmon_wide) },
	{ 'D', NULL, "DIR", "put gmon files here", .flags = OPTION_IN_BRACKETS,
	    REQUEST_FIELD(TEXT, report.gmon_dir),
	    .completion = COMPLETE_DIRECTORY },
	{ .format = "gmon", .flags = OPTION_IN_BRACKETS,
	    .needs = NEEDS_GMON_OR_LOG },
	{ .format = "leaves",
	    .line_help = "each sample's address, or its whole chain" },
	{ .format = "chains", .flags = OPTION_SAME_LINE },
	{ 'T', NULL, NULL, "the hottest functions, live",
	    REQUEST_FIELD(FLAG, report.top), A_REPORT },
	{ 0, "packets", NULL, "the packets of a trace",
	    REQUEST_FIELD(FLAG, report.packets), A_REPORT },
	{ 0 }
};

static const struct option_row filter_rows[] = {
	{ 0, "process", "PID|NAME", "use the samples of one process",
	    .line_help = "use only these samples",
	    REQUEST_FIELD(TEXT, report.filter.process),
	    .needs = NEEDS_REPORT | NEEDS_PROFILE, .completion = COMPLETE_PROCESS },
	{ 0, "thread", "TID|NAME", "use the samples of one thread",
	    .flags = OPTION_SAME_LINE, REQUEST_FIELD(TEXT, report.filter.thread),
	    .needs = NEEDS_REPORT | NEEDS_PROFILE },
	{ 'i', NULL, "TID", "use the samples of one thread",
	    .flags = OPTION_SAME_LINE, REQUEST_FIELD(TEXT, report.filter.thread),
	    .needs = NEEDS_PROFILE },
	{ 0, "event", "NAME", "use the samples of one event",
	    .flags = OPTION_SAME_LINE, REQUEST_FIELD(TEXT, report.filter.event),
	    .needs = NEEDS_REPORT | NEEDS_PROFILE, .completion = COMPLETE_EVENT },
	{ 0, "time", "FROM:TO", "use the samples of a time range",
	    .flags = OPTION_SAME_LINE | OPTION_LAST_WINS,
	    .set = option_set_time_range, .needs = NEEDS_REPORT | NEEDS_PROFILE },
	{ 0 }
};

static const struct option_row report_setting_rows[] = {
	{ 'z', NULL, "DEPTH", "frames that -G, -g and -T use (16)",
	    REQUEST_FIELD(NUMBER, report.depth), .least = 1, .most = DEPTH_MAX },
	{ 'A', NULL, NULL, "keep addresses apart",
	    .line_help = "keep addresses apart; show them as symbol+offset",
	    REQUEST_FIELD(FLAG, report.addresses) },
	{ 'I', NULL, NULL, "show addresses as symbol+offset",
	    .flags = OPTION_SAME_LINE, REQUEST_FIELD(FLAG, report.offsets) },
	{ 'f', NULL, "NAME=VALUE", "threshold=PERCENT or skiplink=0|1",
	    .flags = OPTION_REPEATS, .set = set_top_setting,
	    .choices = "threshold= skiplink=0 skiplink=1" },
	{ 'r', NULL, "DIR", "find binaries under this root",
	    .line_help = "where to find binaries; and the kernel",
	    .flags = OPTION_MAY_BE_EMPTY, REQUEST_FIELD(TEXT, report.root),
	    .needs = NEEDS_PROFILE, .completion = COMPLETE_DIRECTORY },
	{ 'k', NULL, "DIR", "find the kernel here",
	    .flags = OPTION_SAME_LINE, REQUEST_FIELD(TEXT, report.kernel_dir),
	    .needs = NEEDS_PROFILE, .completion = COMPLETE_DIRECTORY },
	{ 0 }
};

static const struct option_row help_rows[] = {
	{ 'h', "help", NULL, "show help",
	    .line_help = "pmcstat(8) is the full reference",
	    .flags = OPTION_STOPS },
	{ 0, "version", NULL, "show the version",
	    .flags = OPTION_STOPS | OPTION_SAME_LINE },
	{ 0 }
};

static const struct option_section sections[] = {
	{ .heading = "Examples:\n"
	    "  pmcstat make                                 totals for make and its children\n"
	    "  pmcstat --flamegraph out.html -- ./app       where the time goes\n"
	    "  pmcstat --compare './old in' './new in'      did my change help?\n"
	    "  pmcstat -w 1 -p '{task-clock,page-faults}' -t 1234     a row each second\n"
	    "  pmcstat -O run.pmc ./app && pmcstat -R run.pmc -G -    record, then report\n" },
	{ "Events (EVENT is a name, a list a,b or a group '{a,b}'):\n",
	    .rows = event_rows },
	{ "For the events named after them (* turns on and off):\n",
	    .rows = next_event_rows },
	{ "What to measure, and when:\n", .rows = target_rows },
	{ .rows = start_rows },
	{ "Counts:\n", .rows = count_format_rows },
	{ .rows = count_rows },
	{ .rows = stream_rows },
	{ .rows = verbosity_rows },
	{ "Repeated runs:\n", .rows = run_rows },
	{ .rows = repeat_rows },
	{ "Recording:\n", .rows = log_rows },
	{ .rows = record_rows },
	{ "Reports, from -R or a live run (a FILE of - is the output stream):\n",
	    .rows = report_rows, .other_formats = true },
	{ "Report settings:\n", .rows = filter_rows },
	{ .rows = frame_rows },
	{ .rows = report_setting_rows },
	{ "", .rows = help_rows },
};

const struct option_table pmcstat_table = {
	.command = "pmcstat",
	.usage =
	    "usage: pmcstat [options] [--] COMMAND [ARG]...\n"
	    "       pmcstat [options] -t PID|PATTERN | --cgroup PATH | -s|-S EVENT\n"
	    "       pmcstat [options] --compare 'COMMAND A' 'COMMAND B'...\n"
	    "       pmcstat [options] -R LOG [-R LOG]...\n"
	    "       pmcstat -L | -u TEXT | --doctor [--verify] | --help\n",
	.sections = sections,
	.nsections = nitems(sections),
	.format_row = { .argument = "FILE", .set = option_add_report, A_REPORT,
	    .completion = COMPLETE_FILE },
	.exclusive = (const char *const[]) { CATALOG_OPTIONS,
	    COUNT_FORMAT_OPTIONS, START_OPTIONS, "-i --thread", NULL },
	.abbreviations = (const struct option_abbreviation[]) {
	    { "fi", "filter" }, { "in", "inline" }, { "pe", "per-thread" },
	    { "per", "per-thread" }, { "v", "version" }, { "ve", "version" },
	    { "ver", "version" }, { 0 } },
};
/* clang-format on */
