/* The command line, parsed and checked, with its defaults filled in. */
#ifndef TOOLS_REQUEST_REQUESTS_H
#define TOOLS_REQUEST_REQUESTS_H

#include "common/catalog/topdown.h"
#include "common/record/recording.h"
#include "common/report/report_request.h"
#include "common/request/event_groups.h"

enum action {
	ACTION_MEASURE,
	ACTION_REPEAT,
	ACTION_COMPARE,
	ACTION_ANALYSE,
	ACTION_LIST,
	ACTION_DESCRIBE,
	ACTION_IMPORT,
	ACTION_DOCTOR,
	ACTION_HELP,
	ACTION_VERSION
};

enum format { FORMAT_TABLE, FORMAT_SUMMARY, FORMAT_JSON, FORMAT_CSV };

enum event_use { USE_COUNT, USE_SAMPLE, USE_TRACE };

/* One event, under the toggles that were in force where it was named. */
struct event_request {
	char *typed;
	char *spec;   /* for libpmc: `typed', with symbols resolved */
	char *filter; /* or NULL */
	char *name;   /* in place of the event's own, or NULL */
	enum event_use use;
	enum group_role role;
	unsigned group; /* from 1; an event alone is a group of its own */
	uint32_t flags; /* PMC_EVENT_*, but for those that role and use imply */
	bool system;
	bool cumulative;
	bool all_cpus; /* none was named; set by prepare_events() */
	uint64_t period, frequency;
	cpu_set_t cpus; /* empty for all, until prepare_events() */
};

struct event_list {
	struct event_request *items;
	size_t count, capacity;
};

struct word_list {
	const char **items;
	size_t count, capacity;
};

struct threshold {
	const char *event; /* not terminated; with no length, every event */
	size_t event_length;
	double percent;
};

struct options {
	enum action action;
	const char *subject; /* of -u or --import-events */
	bool verify;
	int verbosity;
	bool wants_usage; /* after a failure: the synopsis would help */

	struct event_list events;
	bool default_events; /* the user named none */
	bool lacks_hardware; /* so the default events are software's alone */
	bool topdown;
	struct topdown topdown_plan;
	size_t
	    topdown_first; /* its inputs are the last events, from this one */
	uint32_t counter_limit;
	bool keep_counters; /* -b */

	char **command; /* or NULL; under --compare, a line for each */
	struct word_list targets, cgroups, logs;

	uint64_t interval_ns; /* 0 without -w */
	uint64_t limit_ns, delay_ns;
	bool paused;

	const char *output; /* -o */
	enum format format;
	bool format_named; /* by --summary, --json or --csv */
	bool per_thread;
	const char *prometheus;

	uint32_t runs, warmups;
	struct threshold *thresholds;
	size_t nthresholds, thresholds_capacity;

	/* But for its events, which a run takes from `events'. */
	struct recording_options recording;
	struct report_request analyse;
	cpu_set_t analysed_cpus;
};

/*
 * Whatever the result, the options are to be freed. They point into argv.
 * Declares the files to overwrite.h, and under -q turns warnings off.
 */
int options_parse(struct options *options, int argc, char **argv);
void options_free(struct options *options);

static inline bool
options_are_live(const struct options *options)
{
	return options->action == ACTION_MEASURE ||
	    options->action == ACTION_REPEAT ||
	    options->action == ACTION_COMPARE;
}

static inline bool
options_for_programs(const struct options *options)
{
	return options->format == FORMAT_JSON || options->format == FORMAT_CSV;
}

/* Whether it is sampled or traced, or is counted into the log by -E or -W. */
bool event_is_recorded(const struct event_request *event);
/* What libpmc is to be told about it. */
struct pmc_event_opts event_opts(const struct event_request *event);
/* Adds the events of a list such as "a,{b,c}", each set up like `model'. */
int event_list_add(struct event_list *events, const char *text,
    const struct event_request *model);
int event_list_add_one(struct event_list *events, const char *spec,
    enum group_role role, const struct event_request *model);
void event_list_free(struct event_list *events);

#endif
