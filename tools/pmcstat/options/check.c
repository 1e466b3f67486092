/*
 * Refuses options that contradict each other. One that would do nothing is
 * refused too, or gets a warning if a released version accepted it.
 */
#include <string.h>

#include "analysis/util/failure.h"
#include "pmcstat/options/parser.h"

/* Each list of codes ends with 0. */
#define CODES(...) ((const int[]) { __VA_ARGS__, 0 })
#define EVENT_OPTIONS 'p', 'P', 's', 'S', OPT_TRACE
#define FILTER_OPTIONS 'i', OPT_PROCESS, OPT_THREAD, OPT_EVENT, OPT_TIME
/* The reports that -A and -I change. */
#define LEAF_REPORTS 'G', 'T', OPT_FOLDED, OPT_FLAMEGRAPH
#define REPORT_OPTIONS                                                       \
	'G', 'F', 'g', 'T', 'm', 'a', OPT_FOLDED, OPT_FLAMEGRAPH, OPT_PPROF, \
	    OPT_PACKETS
#define ROTATE_OPTIONS OPT_ROTATE_TIME, OPT_ROTATE_SIZE, OPT_ROTATE_KEEP

/* The kinds of event that were asked for. */
struct kinds {
	bool process, system, counted, sampled, traced, recorded, callchains;
	bool only_counted; /* some event is counted and not logged */
};

/* None of `codes' should be given while `holds' is true. */
struct rule {
	const int *codes;
	bool holds;
	const char *why;
};

static int
first_given(const struct parser *p, const int *codes)
{
	while (*codes != 0 && !p->given[*codes])
		codes++;
	return *codes;
}

static int
apply(const struct parser *p, const struct rule *rules, size_t count)
{
	for (const struct rule *r = rules; r < rules + count; r++) {
		const int code = r->holds ? first_given(p, r->codes) : 0;

		if (code != 0)
			return failure_set(FAILURE_USAGE, "%s %s",
			    option_name(code).text, r->why);
	}
	return 0;
}

static int
at_most_one(const struct parser *p, const int *codes)
{
	int first = 0;

	for (; *codes != 0; codes++) {
		if (p->given[*codes] && first != 0)
			return failure_set(FAILURE_USAGE,
			    "%s and %s cannot be used together",
			    option_name(first).text, option_name(*codes).text);
		if (p->given[*codes])
			first = *codes;
	}
	return 0;
}

static struct kinds
kinds_of(const struct options *o)
{
	struct kinds k = { .counted = o->topdown, .only_counted = o->topdown };

	for (size_t i = 0; i < o->events.count; i++) {
		const struct event_request *event = &o->events.items[i];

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
check_reading(const struct parser *p)
{
	const struct rule rules[] = {
		{ CODES(EVENT_OPTIONS, 't', 'O', 'l', OPT_CGROUP, OPT_COMPARE,
		      OPT_REPEAT, OPT_DELAY, OPT_PAUSED, OPT_TOPDOWN),
		    true, "is for a live run, and cannot be used with -R" },
		{ CODES('R'), p->options->command != NULL,
		    "cannot be used with a command; to merge logs, put -R before each" },
	};

	return apply(p, rules, nitems(rules));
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
check_repeating(const struct parser *p, const struct kinds *k)
{
	const struct options *o = p->options;
	const bool compare = o->action == ACTION_COMPARE;
	const struct rule rules[] = {
		{ CODES(OPT_COMPARE),
		    o->command == NULL || o->command[1] == NULL,
		    "needs two or more commands, each in quotes" },
		{ CODES(OPT_COMPARE), has_option_among(o->command),
		    "takes its options first, and then each command, with its arguments, in quotes" },
		{ CODES(OPT_REPEAT), o->command == NULL, "needs a command" },
		{ CODES(OPT_REPEAT), compare && o->runs < 2,
		    "must be at least 2 for a comparison" },
		{ CODES('P', 'S', 'E', 'W', 'O', 't', 'w', 'l', 'C',
		      REPORT_OPTIONS, OPT_TRACE, OPT_OFF_CPU, OPT_PER_THREAD,
		      OPT_PROMETHEUS, OPT_PAUSED, OPT_TOPDOWN),
		    true,
		    "cannot be used with --repeat or --compare, which count whole runs" },
		{ CODES(OPT_COMPARE, OPT_REPEAT), !k->counted,
		    "needs a counting event (-p or -s)" },
	};

	return apply(p, rules, nitems(rules));
}

static int
check_targets(const struct parser *p, const struct kinds *k)
{
	const struct options *o = p->options;
	const bool cgroup = o->cgroups.count > 0;
	const struct rule rules[] = {
		{ CODES('t', 'c', 'E', 'W', OPT_PER_THREAD), cgroup,
		    "cannot be used with --cgroup" },
		{ CODES(OPT_CGROUP), o->cgroups.count > 1 && k->recorded,
		    "may be given only once when sampling" },
		{ CODES('p', 'P', 'd', 'E', 'W', OPT_TRACE),
		    !cgroup && o->command == NULL && o->targets.count == 0,
		    "needs a command, or a target named by -t" },
		{ CODES('d', 'E', 'W', 't', OPT_PER_THREAD),
		    !cgroup && !k->process,
		    "needs a process event (-p or -P)" },
		{ CODES('d'),
		    !cgroup && k->system &&
			(p->next.flags & PMC_EVENT_DESCENDANTS),
		    "does not apply to -s or -S; turn it off with a second -d before them" },
		{ CODES('c'), !k->system && o->action != ACTION_ANALYSE,
		    "needs a system event (-s or -S), or -R" },
	};

	return apply(p, rules, nitems(rules));
}

static int
check_events(const struct parser *p, const struct kinds *k)
{
	const struct options *o = p->options;
	const bool reading = o->action == ACTION_ANALYSE;
	const struct rule rules[] = {
		{ CODES('C', 'E', 'W', OPT_SUMMARY, OPT_JSON, OPT_CSV,
		      OPT_PROMETHEUS, OPT_PER_THREAD, OPT_COUNTERS),
		    !k->counted, "needs a counting event (-p or -s)" },
		{ CODES('N', 'n', 'U', OPT_FREQUENCY, OPT_UNWIND, OPT_OFF_CPU),
		    !k->sampled, "needs a sampling event (-P or -S)" },
		{ CODES(REPORT_OPTIONS), !k->sampled && !k->traced && !reading,
		    "needs a sampling event (-P or -S), or a log (-R)" },
		{ CODES('O'), !k->recorded,
		    "needs something to log: -P, -S, --trace, or -p after -E or -W" },
		{ CODES(OPT_TRACE_SIZE, OPT_SNAPSHOT), !k->traced,
		    "needs --trace" },
		{ CODES('P', 'S', OPT_TRACE),
		    k->only_counted && o->recording.log == NULL &&
			!report_request_has_report(&o->analyse),
		    "together with a counting event needs a log; add -O FILE" },
	};

	return apply(p, rules, nitems(rules));
}

static bool
is_number(const char *text)
{
	return text != NULL && text[0] != '\0' &&
	    text[strspn(text, "0123456789")] == '\0';
}

static int
check_outputs(const struct parser *p, const struct kinds *k)
{
	const struct options *o = p->options;
	const int *given = p->given;
	const bool analysing = given['R'] ||
	    report_request_has_report(&o->analyse) ||
	    (k->recorded && !given['O']);
	const struct rule rules[] = {
		{ CODES('e'), !given['g'],
		    "widens the buckets of -g; to name an event, use -p or -P" },
		{ CODES('r'), !analysing && is_number(o->analyse.root),
		    "names the root of a report's files; to run a command several times, use --repeat" },
		{ CODES('D'), !given['g'], "needs -g" },
		{ CODES('M'), !given['g'] && !given['R'], "needs -g or -R" },
		{ CODES('T'), given['l'] != 0, "cannot be used with -l" },
		{ CODES('T'), k->only_counted && !given['O'],
		    "together with a counting event needs a log; add -O FILE" },
		{ CODES(OPT_BASELINE, OPT_PROCESS, OPT_THREAD, OPT_EVENT,
		      OPT_TIME, OPT_INLINE, OPT_LINES),
		    !analysing, "is for reports; add -R or a report option" },
		{ CODES(ROTATE_OPTIONS), !given['O'], "needs a log (-O)" },
		{ CODES(OPT_ROTATE_KEEP),
		    !given[OPT_ROTATE_TIME] && !given[OPT_ROTATE_SIZE],
		    "needs --rotate-time or --rotate-size" },
		{ CODES(OPT_THRESHOLD), !given[OPT_COMPARE],
		    "needs --compare; for top mode, use -f threshold=PERCENT" },
		{ CODES(OPT_WARMUP), !given[OPT_COMPARE] && !given[OPT_REPEAT],
		    "needs --repeat or --compare" },
		{ CODES('O'),
		    given['O'] && given['o'] && strcmp(o->output, "-") == 0 &&
			strcmp(o->recording.log, "-") == 0,
		    "and -o cannot share the standard output" },
	};

	return apply(p, rules, nitems(rules));
}

static bool
any_given(const struct parser *p, const int *codes)
{
	return first_given(p, codes) != 0;
}

static bool
is_among(int code, const int *codes)
{
	while (*codes != 0 && *codes != code)
		codes++;
	return *codes != 0;
}

void
parser_note_override(struct parser *p, int code)
{
	const int *rates = CODES('n', OPT_FREQUENCY);

	if (p->given[code] &&
	    (is_among(code,
		 CODES('l', 'w', 'z', OPT_COUNTERS, OPT_DELAY, OPT_REPEAT,
		     OPT_TIME, OPT_TRACE_SIZE, OPT_UNWIND, OPT_WARMUP,
		     ROTATE_OPTIONS)) ||
		(code == 'c' && p->given[code] > p->last_event)))
		p->overridden_by[code] = code;
	for (const int *rate = rates; *rate != 0; rate++)
		if (is_among(code, rates) && p->given[*rate] > p->last_event)
			p->overridden_by[*rate] = code;
}

/* A setting that no event of its kind follows, unless it only undoes another.
 */
static void
warn_of_idle_settings(const struct parser *p)
{
	const struct event_request *next = &p->next;
	const struct {
		int code;
		bool in_force;
		const int *events;
	} settings[] = {
		{ 'C', next->cumulative, CODES('p', 's') },
		{ 'c', CPU_COUNT(&next->cpus) > 0, CODES('s', 'S') },
		{ 'd', (next->flags & PMC_EVENT_DESCENDANTS) != 0,
		    CODES('p', 'P', OPT_TRACE) },
		{ 'E', (next->flags & PMC_EVENT_EXIT_COUNTS) != 0, CODES('p') },
		{ 'W', (next->flags & PMC_EVENT_SWITCH_COUNTS) != 0,
		    CODES('p') },
		{ 'N', (next->flags & PMC_EVENT_CALLCHAIN) == 0,
		    CODES('P', 'S') },
		{ 'n', next->period != 0, CODES('P', 'S') },
		{ OPT_FREQUENCY, next->frequency != 0, CODES('P', 'S') },
	};

	for (size_t i = 0; p->last_event > 0 && i < nitems(settings); i++) {
		const int code = settings[i].code;
		bool idle = settings[i].in_force ||
		    (code != 'd' && p->given[code] > p->last_event);

		for (const int *event = settings[i].events; *event != 0;
		     event++)
			idle &= p->given[*event] < p->given[code];
		if (idle)
			warning("%s has no effect here; put it before the "
				"events that it is meant for",
			    option_name(code).text);
	}
	for (int code = 1; code < OPT_END; code++)
		if (p->overridden_by[code] != 0)
			warning("%s has no effect where a later %s replaces it",
			    option_name(code).text,
			    option_name(p->overridden_by[code]).text);
}

static void
warn_of_idle_options(const struct parser *p, const struct kinds *k)
{
	const struct options *o = p->options;
	const int *given = p->given;
	const bool reading = o->action == ACTION_ANALYSE;
	const bool leaves = any_given(p, CODES(LEAF_REPORTS));
	const bool lines = leaves || any_given(p, CODES('F', 'a', OPT_PPROF));
	const bool profile = lines || any_given(p, CODES('g', 'm', 'M'));
	const bool prints_counts = k->counted &&
	    (o->prometheus == NULL || o->format_named || o->per_thread ||
		o->topdown);
	const bool refreshes =
	    o->prometheus != NULL && strcmp(o->prometheus, "-") != 0;
	const struct rule rules[] = {
		{ CODES('U'), true,
		    "on Linux, where a kernel stack always goes on into user code" },
		{ CODES('b'), reading, "with -R" },
		{ CODES(FILTER_OPTIONS, 'k', 'r'), !profile,
		    "without a report, such as -G or --folded" },
		{ CODES('c'), reading && !profile,
		    "without a report, such as -G or --folded" },
		{ CODES('A', 'I'), !leaves,
		    "without -G, -T, --folded or --flamegraph" },
		{ CODES(OPT_LINES), !lines,
		    "without a report that has lines, such as -G or --folded" },
		{ CODES(OPT_INLINE), !lines && !given['m'],
		    "without a report that names frames, such as -G or --folded" },
		{ CODES('z'), !any_given(p, CODES('G', 'g', 'T')),
		    "without -G, -g or -T" },
		{ CODES('f'), !given['T'], "without -T" },
		{ CODES('w'), !prints_counts && !refreshes && !given['T'],
		    "without printed counts, -T or a file for --prometheus" },
		{ CODES('C'),
		    !prints_counts || given['T'] ||
			(o->format != FORMAT_TABLE &&
			    !(options_for_programs(o) && given['w'])),
		    "outside the table, and --json or --csv with -w" },
		{ CODES('o'),
		    !prints_counts && !reading &&
			!report_request_has_report(&o->analyse) &&
			(given['O'] || !k->recorded),
		    "where nothing is printed; add --summary or a report" },
		{ CODES(OPT_UNWIND), !k->callchains && !given[OPT_OFF_CPU],
		    "after -N, which turns call chains off" },
		{ CODES(OPT_PACKETS), !reading && !k->traced,
		    "without --trace or -R" },
	};

	for (const struct rule *r = rules; r < rules + nitems(rules); r++)
		for (const int *code = r->codes; r->holds && *code != 0; code++)
			if (given[*code])
				warning("%s has no effect %s",
				    option_name(*code).text, r->why);
	warn_of_idle_settings(p);
}

/* Options that mean something else to perf(1). */
static void
warn_of_perf_habits(const struct options *o)
{
	const char *calltree =
	    report_request_path(&o->analyse, report_format_named("callgrind"));

	if (is_number(calltree))
		warning("-F names a callgrind file, here \"%s\"; for that many "
			"samples a second, use --frequency %s",
		    calltree, calltree);
	for (size_t i = 0; i < o->events.count; i++)
		if (is_number(o->events.items[i].typed))
			warning(
			    "\"%s\" is taken for an event; to measure that process, use -t %s",
			    o->events.items[i].typed, o->events.items[i].typed);
}

/* -L, -u, --import-events and --doctor take next to no other option. */
static int
check_catalog(const struct parser *p, int mode)
{
	const struct options *o = p->options;

	for (int code = 1; code < OPT_END; code++)
		if (p->given[code] && !is_among(code, CODES(mode, 'o', 'q')) &&
		    (mode != OPT_DOCTOR ||
			!is_among(code, CODES(OPT_JSON, OPT_VERIFY))))
			warning("%s has no effect with %s",
			    option_name(code).text, option_name(mode).text);
	if (o->command != NULL)
		warning("\"%s\" has no effect with %s, which runs no command",
		    o->command[0], option_name(mode).text);
	return parser_check_files(p);
}

int
parser_check(const struct parser *p)
{
	struct options *o = p->options;
	const struct kinds k = kinds_of(o);
	const int *catalog = CODES('L', 'u', OPT_IMPORT_EVENTS, OPT_DOCTOR);

	if (at_most_one(p, catalog) < 0)
		return -1;
	if (p->given[OPT_VERIFY] && !p->given[OPT_DOCTOR])
		return failure_set(FAILURE_USAGE, "--verify needs --doctor");
	if (any_given(p, catalog))
		return check_catalog(p, first_given(p, catalog));
	warn_of_perf_habits(o);
	if (o->events.count == 0 && !p->given['R'] && !o->default_events &&
	    o->action == ACTION_MEASURE) {
		o->wants_usage = true;
		return failure_set(FAILURE_USAGE,
		    "nothing to measure; give a command, an event or -R");
	}
	if (at_most_one(p, CODES(OPT_SUMMARY, OPT_JSON, OPT_CSV)) < 0 ||
	    at_most_one(p, CODES(OPT_DELAY, OPT_PAUSED)) < 0 ||
	    (o->action == ACTION_ANALYSE && check_reading(p) < 0) ||
	    ((o->action == ACTION_REPEAT || o->action == ACTION_COMPARE) &&
		check_repeating(p, &k) < 0) ||
	    check_targets(p, &k) < 0 || check_events(p, &k) < 0 ||
	    check_outputs(p, &k) < 0 || parser_check_files(p) < 0)
		return -1;
	warn_of_idle_options(p, &k);
	return 0;
}
