#include "pmcstat/options/defaults.h"

#include "analysis/util/failure.h"

enum { DEFAULT_COMPARE_RUNS = 20 };

enum action
choose_action(const struct option_parser *parser)
{
	static const struct {
		const char *option;
		enum action action;
	} choices[] = {
		{ "--help", ACTION_HELP },
		{ "--version", ACTION_VERSION },
		{ "-L", ACTION_LIST },
		{ "-u", ACTION_DESCRIBE },
		{ "--import-events", ACTION_IMPORT },
		{ "--doctor", ACTION_DOCTOR },
		{ "-R", ACTION_READ },
		{ "--compare", ACTION_COMPARE },
		{ "--repeat", ACTION_REPEAT },
	};

	for (size_t i = 0; i < nitems(choices); i++)
		if (options_given(parser, choices[i].option))
			return choices[i].action;
	return ACTION_MEASURE;
}

static enum count_format
choose_format(const struct option_parser *parser)
{
	const struct pmcstat_options *o = parser->values;
	const struct run_request *r = &o->request;

	if (options_given(parser, "--json"))
		return COUNTS_JSON;
	if (options_given(parser, "--csv"))
		return COUNTS_CSV;
	if (options_given(
		parser, "--summary --topdown --per-thread --cgroup") ||
	    r->default_events || o->action != ACTION_MEASURE)
		return COUNTS_SUMMARY;
	return COUNTS_TABLE;
}

static int
add_defaults_for(struct pmcstat_options *o, enum event_use use)
{
	const struct event_request model =
	    take_event_settings(o, use, !request_has_target(&o->request));

	return request_add_default_events(&o->request, &model);
}

/* The outputs decide: counts, samples, or both with the counts first. */
static int
add_default_events(const struct option_parser *parser)
{
	struct pmcstat_options *o = parser->values;
	const struct run_request *r = &o->request;
	const bool samples = options_given(parser, "-O --off-cpu") ||
	    report_request_has_report(&r->report);
	const bool counts = !samples || r->count.format_named ||
	    options_given(parser, "--per-thread --topdown --prometheus");

	if (options_given(parser, "-d") &&
	    (o->next.flags & PMC_EVENT_DESCENDANTS) == 0)
		warning("-d has no effect: the default events always include "
			"descendants; name events with -p or -P");
	if (r->target.cgroups.count == 0 && request_has_target(r))
		o->next.flags |= PMC_EVENT_DESCENDANTS;
	if (counts && add_defaults_for(o, USE_COUNT) < 0)
		return -1;
	return samples ? add_defaults_for(o, USE_SAMPLE) : 0;
}

/*
 * A cgroup is the target of every event. A compared line may be for the shell,
 * which does its work in children.
 */
static void
set_event_targets(const struct option_parser *parser)
{
	struct pmcstat_options *o = parser->values;
	const bool descendants =
	    o->action == ACTION_COMPARE && !options_given(parser, "-d");

	for (size_t i = 0; i < o->request.events.count; i++) {
		struct event_request *event = &o->request.events.items[i];

		if (o->request.target.cgroups.count > 0)
			event->system = true;
		else if (descendants && !event->system)
			event->flags |= PMC_EVENT_DESCENDANTS;
	}
}

int
fill_defaults(const struct option_parser *parser)
{
	struct pmcstat_options *o = parser->values;
	struct run_request *r = &o->request;

	r->target.command = parser->operands;
	r->count.format_named = options_given(parser, COUNT_FORMAT_OPTIONS);
	r->default_events = r->events.count == 0 && action_is_live(o->action) &&
	    (request_has_target(r) ||
		options_given(parser, "--topdown --prometheus"));
	if (o->next.filter != NULL)
		return failure_set(FAILURE_USAGE,
		    "--filter applies to the next event, and none follows it");
	if (r->default_events && add_default_events(parser) < 0)
		return -1;
	set_event_targets(parser);
	if (o->action == ACTION_COMPARE && r->repeat.runs == 0)
		r->repeat.runs = DEFAULT_COMPARE_RUNS;

	r->count.format = choose_format(parser);
	r->report.verbosity = r->verbosity;
	r->report.interval_ns = r->count.interval_ns;
	if (o->action == ACTION_READ && CPU_COUNT(&o->next.cpus) > 0)
		r->report.filter.cpus = &o->next.cpus;
	return 0;
}
