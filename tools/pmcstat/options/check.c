#include "pmcstat/options/check.h"

#include <string.h>

#include "analysis/util/failure.h"
#include "common/request/check_files.h"
#include "pmcstat/options/table.h"

/* The start of a rule: for the rows that need something, or by name. */
#define NEED(bit) NEEDS_##bit, NULL
#define OPTION(names) 0, names

/* The kinds of event that were asked for. */
struct event_kinds {
	bool process, system, counted, sampled, traced, recorded, callchains;
	bool only_counted; /* some event is counted and not logged */
};

static struct event_kinds
kinds_of(const struct run_request *r)
{
	struct event_kinds k = { .counted = r->count.topdown,
		.only_counted = r->count.topdown };

	for (size_t i = 0; i < r->events.count; i++) {
		const struct event_request *event = &r->events.items[i];

		k.process |= !event->system;
		k.system |= event->system;
		k.counted |= event->use == USE_COUNT;
		k.sampled |= event->use == USE_SAMPLE;
		k.traced |= event->use == USE_TRACE;
		k.callchains |= (event->flags & PMC_EVENT_CALLCHAIN) != 0;
		k.recorded |= event_is_recorded(event);
		k.only_counted |= !event_is_recorded(event);
	}
	return k;
}

static int
check_reading(const struct option_parser *p)
{
	if (options_check_mode(p, MODE_READ,
		"is for a live run, and cannot be used with -R") < 0)
		return -1;
	if (p->operands != NULL)
		return failure_set(FAILURE_USAGE,
		    "-R cannot be used with a command; to merge logs, put -R before each");
	return 0;
}

static bool
has_option_among(char *const *commands)
{
	for (; commands != NULL && *commands != NULL; commands++)
		if (**commands == '-')
			return true;
	return false;
}

static int
check_repeating(const struct option_parser *p, const struct event_kinds *k)
{
	const struct run_request *r = p->values;
	const struct option_rule rules[] = {
		{ OPTION("--compare"),
		    p->operands != NULL && p->operands[1] != NULL,
		    "needs two or more commands, each in quotes" },
		{ OPTION("--compare"), !has_option_among(p->operands),
		    "takes its options first, and then each command, with its arguments, in quotes" },
		{ OPTION("--repeat"), p->operands != NULL, "needs a command" },
		{ OPTION("--repeat"), !r->repeat.compare || r->repeat.runs >= 2,
		    "must be at least 2 for a comparison" },
	};

	if (options_check_rules(p, rules, nitems(rules)) < 0 ||
	    options_check_mode(p, MODE_REPEATED,
		"cannot be used with --repeat or --compare, which count whole runs") <
		0)
		return -1;
	if (!k->counted)
		return failure_set(FAILURE_USAGE,
		    "%s needs a counting event (-p or -s)",
		    r->repeat.compare ? "--compare" : "--repeat");
	return 0;
}

static int
check_targets(const struct option_parser *p, const struct event_kinds *k)
{
	const struct pmcstat_options *o = p->values;
	const size_t cgroups = o->request.target.cgroups.count;
	const struct option_rule rules[] = {
		{ NEED(NO_CGROUP), cgroups == 0,
		    "cannot be used with --cgroup" },
		{ OPTION("--cgroup"), cgroups < 2 || !k->recorded,
		    "may be given only once when sampling" },
		{ NEED(PROCESS_TARGET), request_has_target(&o->request),
		    "needs a command, or a target named by -t" },
		{ NEED(PROCESS_EVENT), cgroups > 0 || k->process,
		    "needs a process event (-p or -P)" },
		{ OPTION("-d"),
		    cgroups > 0 || !k->system ||
			(o->next.flags & PMC_EVENT_DESCENDANTS) == 0,
		    "does not apply to -s or -S; turn it off with a second -d before them" },
		{ OPTION("-c"), k->system || o->action == ACTION_READ,
		    "needs a system event (-s or -S), or -R" },
	};

	return options_check_rules(p, rules, nitems(rules));
}

static int
check_events(const struct option_parser *p, const struct event_kinds *k)
{
	const struct run_request *r = p->values;
	const struct option_rule rules[] = {
		{ NEED(COUNTING), k->counted,
		    "needs a counting event (-p or -s)" },
		{ NEED(SAMPLING), k->sampled,
		    "needs a sampling event (-P or -S)" },
		{ NEED(RECORDS), k->sampled || k->traced || r->logs.count > 0,
		    "needs a sampling event (-P or -S), or a log (-R)" },
		{ OPTION("-O"), k->recorded,
		    "needs something to log: -P, -S, --trace, or -p after -E or -W" },
		{ NEED(TRACING), k->traced, "needs --trace" },
		{ OPTION("-P -S --trace"),
		    !k->only_counted || r->record.log != NULL ||
			report_request_has_report(&r->report),
		    "together with a counting event needs a log; add -O FILE" },
	};

	return options_check_rules(p, rules, nitems(rules));
}

static bool
is_number(const char *text)
{
	return text != NULL && text[0] != '\0' &&
	    text[strspn(text, "0123456789")] == '\0';
}

static bool
is_dash(const char *name)
{
	return name != NULL && strcmp(name, "-") == 0;
}

static int
check_outputs(const struct option_parser *p, const struct event_kinds *k)
{
	const struct run_request *r = p->values;
	const bool logged = r->record.log != NULL;
	const bool reports = r->logs.count > 0 ||
	    report_request_has_report(&r->report) || (k->recorded && !logged);
	const struct option_rule rules[] = {
		{ OPTION("-e"), r->report.gmon,
		    "widens the buckets of -g; to name an event, use -p or -P" },
		{ OPTION("-r"), reports || !is_number(r->report.root),
		    "names the root of a report's files; to run a command several times, use --repeat" },
		{ OPTION("-D"), r->report.gmon, "needs -g" },
		{ NEED(GMON_OR_LOG), options_given(p, "-g -R"),
		    "needs -g or -R" },
		{ OPTION("-T"), !options_given(p, "-l"),
		    "cannot be used with -l" },
		{ OPTION("-T"), !k->only_counted || logged,
		    "together with a counting event needs a log; add -O FILE" },
		{ NEED(REPORT), reports,
		    "is for reports; add -R or a report option" },
		{ NEED(LOG), logged, "needs a log (-O)" },
		{ OPTION("--rotate-keep"),
		    options_given(p, "--rotate-time --rotate-size"),
		    "needs --rotate-time or --rotate-size" },
		{ OPTION("--threshold"), r->repeat.compare,
		    "needs --compare; for top mode, use -f threshold=PERCENT" },
		{ OPTION("--warmup"), r->repeat.runs > 0,
		    "needs --repeat or --compare" },
		{ OPTION("-O"), !is_dash(r->output) || !is_dash(r->record.log),
		    "and -o cannot share the standard output" },
	};

	return options_check_rules(p, rules, nitems(rules));
}

/* Of a setting that no event of its kind follows, unless it undoes another. */
static void
warn_of_idle_settings(const struct option_parser *p)
{
	const struct pmcstat_options *o = p->values;
	const struct event_request *next = &o->next;
	const int last_event = options_given(p, EVENT_OPTIONS);
	const struct {
		const char *name;
		bool in_force;
		const char *events;
	} settings[] = {
		{ "-C", next->cumulative, "-p -s" },
		{ "-c", CPU_COUNT(&next->cpus) > 0, "-s -S" },
		{ "-d", (next->flags & PMC_EVENT_DESCENDANTS) != 0,
		    "-p -P --trace" },
		{ "-E", (next->flags & PMC_EVENT_EXIT_COUNTS) != 0, "-p" },
		{ "-W", (next->flags & PMC_EVENT_SWITCH_COUNTS) != 0, "-p" },
		{ "-N", (next->flags & PMC_EVENT_CALLCHAIN) == 0, "-P -S" },
		{ "-n", next->period != 0, "-P -S" },
		{ "--frequency", next->frequency != 0, "-P -S" },
	};

	for (size_t i = 0; last_event > 0 && i < nitems(settings); i++) {
		const char *name = settings[i].name;
		const int position = options_given(p, name);

		if (options_given(p, settings[i].events) < position &&
		    (settings[i].in_force ||
			(strcmp(name, "-d") != 0 && position > last_event)))
			warning("%s has no effect here; put it before the "
				"events that it is meant for",
			    name);
	}
}

static void
warn_of_idle_options(const struct option_parser *p, const struct event_kinds *k)
{
	static const char no_profile[] =
	    "without a report, such as -G or --folded";
	const struct run_request *r = p->values;
	const struct report_request *report = &r->report;
	const struct count_request *count = &r->count;
	const bool reading = r->logs.count > 0;
	const bool profile =
	    report->noutputs > 0 || report->gmon || report->top;
	const bool prints_counts = k->counted &&
	    (count->prometheus == NULL || count->format_named ||
		count->per_thread || count->topdown);
	const bool refreshes =
	    count->prometheus != NULL && !is_dash(count->prometheus);
	const struct option_rule rules[] = {
		{ OPTION("-U"), false,
		    "on Linux, where a kernel stack always goes on into user code" },
		{ OPTION("-b"), !reading, "with -R" },
		{ NEED(PROFILE), profile, no_profile },
		{ OPTION("-c"), !reading || profile, no_profile },
		{ OPTION("-A -I"),
		    report_request_uses(report, FORMAT_USES_LEAF),
		    "without -G, -T, --folded or --flamegraph" },
		{ OPTION("--lines"),
		    report_request_uses(report, FORMAT_USES_LINES),
		    "without a report that has lines, such as -G or --folded" },
		{ OPTION("--inline"),
		    report_request_uses(report, FORMAT_USES_INLINES),
		    "without a report that names frames, such as -G or --folded" },
		{ OPTION("-z"), report_request_uses(report, FORMAT_USES_DEPTH),
		    "without -G, -g or -T" },
		{ OPTION("-f"), report->top, "without -T" },
		{ OPTION("-w"), prints_counts || refreshes || report->top,
		    "without printed counts, -T or a file for --prometheus" },
		{ OPTION("-C"),
		    prints_counts && !report->top &&
			(count->format == COUNTS_TABLE ||
			    (request_is_for_programs(r) &&
				count->interval_ns != 0)),
		    "outside the table, and --json or --csv with -w" },
		{ OPTION("-o"),
		    prints_counts || reading ||
			report_request_has_report(report) ||
			(k->recorded && r->record.log == NULL),
		    "where nothing is printed; add --summary or a report" },
		{ OPTION("--runtime-support"), r->target.command != NULL,
		    "without a command to start" },
		{ OPTION("--unwind"), k->callchains || r->record.off_cpu,
		    "after -N, which turns call chains off" },
		{ OPTION("--packets"), reading || k->traced,
		    "without --trace or -R" },
	};

	options_warn_of_rules(p, rules, nitems(rules));
	warn_of_idle_settings(p);
	options_warn_of_replaced(p);
}

/* Of options that mean something else to perf(1). */
static void
warn_of_perf_habits(const struct run_request *r)
{
	const char *callgrind =
	    report_request_path(&r->report, report_format_named("callgrind"));

	if (is_number(callgrind))
		warning("-F names a callgrind file, here \"%s\"; for that many "
			"samples a second, use --frequency %s",
		    callgrind, callgrind);
	for (size_t i = 0; i < r->events.count; i++)
		if (is_number(r->events.items[i].typed))
			warning(
			    "\"%s\" is taken for an event; to measure that process, use -t %s",
			    r->events.items[i].typed, r->events.items[i].typed);
}

/* -L, -u, --import-events and --doctor take next to no other option. */
static int
check_catalog(const struct option_parser *p)
{
	const struct option_use *mode = p->uses;

	while (mode->position == 0 || !option_is_among(mode, CATALOG_OPTIONS))
		mode++;
	for (const struct option_use *use = p->uses; use < p->uses + p->count;
	     use++)
		if (use->position != 0 && use != mode &&
		    !option_is_among(use, "-o -q") &&
		    !(option_is_among(mode, "--doctor") &&
			option_is_among(use, "--json --verify")))
			warning(
			    "%s has no effect with %s", use->name, mode->name);
	if (p->operands != NULL)
		warning("\"%s\" has no effect with %s, which runs no command",
		    p->operands[0], mode->name);
	return request_check_output(p->values);
}

int
check_options(struct option_parser *p)
{
	const struct pmcstat_options *o = p->values;
	const struct event_kinds k = kinds_of(&o->request);

	if (options_check_exclusive(p, CATALOG_OPTIONS) < 0)
		return -1;
	if (o->verify && !options_given(p, "--doctor"))
		return failure_set(FAILURE_USAGE, "--verify needs --doctor");
	if (options_given(p, CATALOG_OPTIONS))
		return check_catalog(p);
	warn_of_perf_habits(&o->request);
	if (o->request.events.count == 0 && o->action == ACTION_MEASURE) {
		p->wants_usage = true;
		return failure_set(FAILURE_USAGE,
		    "nothing to measure; give a command, an event or -R");
	}
	if (options_check_exclusive(p, COUNT_FORMAT_OPTIONS) < 0 ||
	    options_check_exclusive(p, START_OPTIONS) < 0 ||
	    (o->action == ACTION_READ && check_reading(p) < 0) ||
	    ((o->action == ACTION_REPEAT || o->action == ACTION_COMPARE) &&
		check_repeating(p, &k) < 0) ||
	    check_targets(p, &k) < 0 || check_events(p, &k) < 0 ||
	    check_outputs(p, &k) < 0 || request_check_files(&o->request) < 0)
		return -1;
	warn_of_idle_options(p, &k);
	return 0;
}
