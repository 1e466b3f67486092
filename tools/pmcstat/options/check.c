/* Refuses options that contradict each other, or would do nothing. */
#include <string.h>

#include "analysis/util/failure.h"
#include "pmcstat/options/parser.h"

/* Each list of codes ends with 0. */
#define CODES(...) ((const int[]) { __VA_ARGS__, 0 })
#define EVENT_OPTIONS 'p', 'P', 's', 'S', OPT_TRACE
#define REPORT_OPTIONS                                                       \
	'G', 'F', 'g', 'T', 'm', 'a', OPT_FOLDED, OPT_FLAMEGRAPH, OPT_PPROF, \
	    OPT_PACKETS
#define ROTATE_OPTIONS OPT_ROTATE_TIME, OPT_ROTATE_SIZE, OPT_ROTATE_KEEP

/* The kinds of event that were asked for. */
struct kinds {
	bool process, system, counted, sampled, traced, recorded;
	bool only_counted; /* some event is counted and not logged */
};

/* None of `codes' may be given while `refused' holds. */
struct rule {
	const int *codes;
	bool refused;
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
		const int code = r->refused ? first_given(p, r->codes) : 0;

		if (code != 0)
			return fail(
			    EX_USAGE, "%s %s", option_name(code).text, r->why);
	}
	return 0;
}

static int
at_most_one(const struct parser *p, const int *codes)
{
	int first = 0;

	for (; *codes != 0; codes++) {
		if (p->given[*codes] && first != 0)
			return fail(EX_USAGE,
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
			!analyse_wants_report(&o->analyse),
		    "together with a counting event needs a log; add -O FILE" },
	};

	return apply(p, rules, nitems(rules));
}

static int
check_outputs(const struct parser *p, const struct kinds *k)
{
	const struct options *o = p->options;
	const int *given = p->given;
	const bool analysing = given['R'] ||
	    analyse_wants_report(&o->analyse) || (k->recorded && !given['O']);
	const struct rule rules[] = {
		{ CODES('e'), !given['g'],
		    "widens the buckets of -g; to name an event, use -p or -P" },
		{ CODES('r'),
		    !analysing && given['r'] && o->analyse.root[0] != '\0' &&
			o->analyse.root[strspn(
			    o->analyse.root, "0123456789")] == '\0',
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

/* A toggle after the last event is a mistake, unless it turns -d off again. */
static void
warn_of_idle_toggles(const struct parser *p)
{
	const int *codes =
	    CODES('C', 'c', 'd', 'E', 'W', 'N', 'U', 'n', OPT_FREQUENCY);

	for (; p->last_event > 0 && *codes != 0; codes++)
		if (p->given[*codes] > p->last_event &&
		    (*codes != 'd' || (p->next.flags & PMC_EVENT_DESCENDANTS)))
			warning("%s has no effect here; put it before the "
				"events that it is meant for",
			    option_name(*codes).text);
}

int
parser_check(const struct parser *p)
{
	struct options *o = p->options;
	const struct kinds k = kinds_of(o);

	if (at_most_one(p, CODES('L', 'u', OPT_IMPORT_EVENTS, OPT_DOCTOR)) < 0)
		return -1;
	if (!options_are_live(o) && o->action != ACTION_ANALYSE)
		return 0;
	if (o->events.count == 0 && !p->given['R'] && !o->default_events &&
	    o->action == ACTION_MEASURE) {
		o->wants_usage = true;
		return fail(EX_USAGE,
		    "nothing to measure; give a command, an event or -R");
	}
	if (at_most_one(p, CODES(OPT_SUMMARY, OPT_JSON, OPT_CSV)) < 0 ||
	    at_most_one(p, CODES(OPT_DELAY, OPT_PAUSED)) < 0 ||
	    (o->action == ACTION_ANALYSE && check_reading(p) < 0) ||
	    ((o->action == ACTION_REPEAT || o->action == ACTION_COMPARE) &&
		check_repeating(p, &k) < 0) ||
	    check_targets(p, &k) < 0 || check_events(p, &k) < 0 ||
	    check_outputs(p, &k) < 0 || parser_check_files(o) < 0)
		return -1;
	if (o->verbosity > 0)
		warn_of_idle_toggles(p);
	return 0;
}
