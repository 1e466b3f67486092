/* What the user left unsaid. */
#include "analysis/util/failure.h"
#include "pmcstat/options/parser.h"

enum { DEFAULT_COMPARE_RUNS = 20 };

static enum action
choose_action(const int *given)
{
	static const struct {
		int code;
		enum action action;
	} choices[] = {
		{ 'L', ACTION_LIST },
		{ 'u', ACTION_DESCRIBE },
		{ OPT_IMPORT_EVENTS, ACTION_IMPORT },
		{ OPT_DOCTOR, ACTION_DOCTOR },
		{ 'R', ACTION_ANALYSE },
		{ OPT_COMPARE, ACTION_COMPARE },
		{ OPT_REPEAT, ACTION_REPEAT },
	};

	for (size_t i = 0; i < nitems(choices); i++)
		if (given[choices[i].code])
			return choices[i].action;
	return ACTION_MEASURE;
}

static enum format
choose_format(const struct parser *p)
{
	const struct options *o = p->options;

	if (p->given[OPT_JSON])
		return FORMAT_JSON;
	if (p->given[OPT_CSV])
		return FORMAT_CSV;
	if (p->given[OPT_SUMMARY] || o->default_events || o->topdown ||
	    o->per_thread || o->cgroups.count > 0 ||
	    o->action != ACTION_MEASURE)
		return FORMAT_SUMMARY;
	return FORMAT_TABLE;
}

static bool
has_target(const struct options *o)
{
	return o->command != NULL || o->targets.count > 0 ||
	    o->cgroups.count > 0;
}

static int
add_default_counts(struct parser *p)
{
	const struct options *o = p->options;

	if (parser_add_events(p,
		o->topdown ?
		    "task-clock" :
		    "task-clock,context-switches,cpu-migrations,page-faults",
		USE_COUNT, !has_target(o)) < 0)
		return -1;
	/* Without task-clock nothing works, and its refusal says why. */
	for (size_t i = 1; i < o->events.count; i++)
		o->events.items[i].flags |= PMC_EVENT_OPTIONAL;
	return 0;
}

/* The outputs decide: counts, samples, or both with the counts first. */
static int
add_default_events(struct parser *p)
{
	const struct options *o = p->options;
	const bool samples = o->recording.log != NULL || o->recording.off_cpu ||
	    report_request_has_report(&o->analyse);
	const bool counts = !samples || o->format_named || o->per_thread ||
	    o->topdown || o->prometheus != NULL;

	if (p->given['d'] && (p->next.flags & PMC_EVENT_DESCENDANTS) == 0)
		warning("-d has no effect: the default events always include "
			"descendants; name events with -p or -P");
	if (o->cgroups.count == 0 && has_target(o))
		p->next.flags |= PMC_EVENT_DESCENDANTS;
	if (counts && add_default_counts(p) < 0)
		return -1;
	return samples ?
	    parser_add_events(p, "cpu-clock", USE_SAMPLE, !has_target(o)) :
	    0;
}

/* Under --cgroup, the cgroup is the target of every event. */
static void
aim_at_cgroup(struct options *o)
{
	for (size_t i = 0; i < o->events.count; i++)
		o->events.items[i].system = true;
}

int
parser_fill_defaults(struct parser *p)
{
	struct options *o = p->options;

	o->action = choose_action(p->given);
	o->format_named =
	    p->given[OPT_SUMMARY] || p->given[OPT_JSON] || p->given[OPT_CSV];
	o->default_events = o->events.count == 0 && options_are_live(o) &&
	    (has_target(o) || o->topdown || o->prometheus != NULL);
	if (p->next.filter != NULL)
		return failure_set(FAILURE_USAGE,
		    "--filter applies to the next event, and none follows it");
	if (o->default_events && add_default_events(p) < 0)
		return -1;
	/* A line for the shell does its work in children. */
	if (o->action == ACTION_COMPARE && !p->given['d'])
		for (size_t i = 0; i < o->events.count; i++)
			if (!o->events.items[i].system && o->cgroups.count == 0)
				o->events.items[i].flags |=
				    PMC_EVENT_DESCENDANTS;
	if (o->cgroups.count > 0)
		aim_at_cgroup(o);
	if (o->action == ACTION_COMPARE && o->runs == 0)
		o->runs = DEFAULT_COMPARE_RUNS;

	o->format = choose_format(p);
	o->recording.command = o->command;
	o->analyse.verbosity = o->verbosity;
	o->analyse.interval_ns = o->interval_ns;
	if (o->action == ACTION_ANALYSE && CPU_COUNT(&p->next.cpus) > 0) {
		o->analysed_cpus = p->next.cpus;
		o->analyse.filter.cpus = &o->analysed_cpus;
	}
	return 0;
}
